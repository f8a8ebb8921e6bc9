//! Lets serde pass over the tangents of integers, wherever in a tangent they lie.

use super::interface::NoTangent;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

impl Serialize for NoTangent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for NoTangent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <()>::deserialize(deserializer).map(|()| NoTangent)
    }
}
