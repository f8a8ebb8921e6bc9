//! The arguments of one call of an entry point, as a list.

use super::lists::{Cons, Select};
use super::roles::{Given, Kind, Pass, Role, View};
use crate::runtime::flag::Flags;
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::tangent::walk::{Packing, Side, Walker};
use crate::tangent::{Differentiable, Tangent, Target};
use core::marker::PhantomData;
use core::mem::offset_of;

/// An argument in the role `K`. It is empty once the function has consumed it.
pub struct Argument<K, A>(pub(super) Option<A>, PhantomData<K>);

impl<K, A> Argument<K, A> {
    #[inline]
    pub(super) fn new(value: A) -> Self {
        Argument(Some(value), PhantomData)
    }
}

/// A list of roles that fits the list `Values`.
pub trait Roles<Values> {
    type List: Arguments;

    fn list(values: Values) -> Self::List;
}

impl Roles<()> for () {
    type List = ();

    #[inline]
    fn list((): ()) {}
}

impl<K: Role<A>, A, Rest: Roles<Values>, Values> Roles<(A, Values)> for (K, Rest) {
    type List = (Argument<K, A>, Rest::List);

    #[inline]
    fn list((value, rest): (A, Values)) -> Self::List {
        (Argument::new(value), Rest::list(rest))
    }
}

/// What a walk knows of an argument before it enters it.
#[derive(Clone, Copy)]
pub struct Parameter {
    /// How many follow it.
    pub later: usize,
    pub kind: Kind,
    pub packing: Packing,
    pub has_tangent: bool,
}

impl Parameter {
    pub fn name(self, names: &'static [&'static str]) -> &'static str {
        names[names.len() - 1 - self.later]
    }

    /// Whether this is a `&mut` whose tangent serves as its shadow. Only one that keeps its shape can.
    #[inline]
    pub fn is_lent_in_place<M: Mode>(self) -> bool {
        self.kind == Kind::Lent && self.has_tangent && self.packing.is_shadow::<M>()
    }

    /// Whether its gradient has to be fetched from cells. That of a packed `&` gathers where it belongs.
    #[inline]
    pub fn is_collected<M: Mode>(self) -> bool {
        self.has_tangent && !(self.kind == Kind::Shared && self.packing.is_shadow::<M>())
    }
}

pub trait Arguments {
    const LEN: usize;
    /// How many are Duplicated `&mut`, and how many others are not Const.
    const LENT: usize;
    const READ: usize;
    type Values;
    type Shadows<M: Mode>: super::rules::roots::Roots;
    type Stable: Flags;
    type Tangents<'t, const N: usize>: Default + 't;
    /// These four leave out what is Const, and the second also what is borrowed.
    type Gradients;
    type Returned;
    type Outs<'t>;
    type Directions<'t>;

    fn pass(&mut self) -> Self::Values;
    fn zeros(&self) -> Self::Tangents<'static, 1>;
    fn gradients(tangents: Self::Tangents<'_, 1>) -> Self::Gradients;
    fn returned(tangents: Self::Tangents<'_, 1>) -> Self::Returned;
    fn outs(outs: Self::Outs<'_>) -> Self::Tangents<'_, 1>;
    fn directions(directions: Self::Directions<'_>) -> Self::Tangents<'_, 1>;

    /// Walks each argument that is not Const, is still here, and that `enter` agrees to.
    fn walk<W: Walker, const N: usize>(
        &self,
        tangents: (&mut Self::Tangents<'_, N>, usize),
        shadows: Ptr<Self::Shadows<W::Mode>>,
        walker: &mut W,
        enter: impl Fn(&mut W, Parameter) -> bool,
    );

    /// Walks each tangent that `enter` agrees to, as a value.
    fn walk_tangents<W: Walker>(
        tangents: &mut Self::Tangents<'_, 1>,
        walker: &mut W,
        enter: impl Fn(&mut W, Parameter) -> bool,
    );
}

impl Arguments for () {
    const LEN: usize = 0;
    const LENT: usize = 0;
    const READ: usize = 0;
    type Values = ();
    type Shadows<M: Mode> = ();
    type Stable = ();
    type Tangents<'t, const N: usize> = ();
    type Gradients = ();
    type Returned = ();
    type Outs<'t> = ();
    type Directions<'t> = ();

    #[inline]
    fn pass(&mut self) {}
    #[inline]
    fn zeros(&self) {}
    #[inline]
    fn gradients((): ()) {}
    #[inline]
    fn returned((): ()) {}
    #[inline]
    fn outs((): Self::Outs<'_>) -> Self::Tangents<'_, 1> {}
    #[inline]
    fn directions((): Self::Directions<'_>) -> Self::Tangents<'_, 1> {}
    #[inline]
    fn walk<W, const N: usize>(
        &self,
        _: (&mut (), usize),
        _: Ptr<()>,
        _: &mut W,
        _: impl Fn(&mut W, Parameter) -> bool,
    ) {
    }
    #[inline]
    fn walk_tangents<W>((): &mut (), _: &mut W, _: impl Fn(&mut W, Parameter) -> bool) {}
}

#[inline]
fn parameter<K: Role<A>, A, Rest: Arguments>(tangent: &Side<View<K, A>>) -> Parameter {
    Parameter { later: Rest::LEN, kind: K::KIND, packing: K::Subject::PACKING, has_tangent: tangent.get().is_some() }
}

impl<K: Role<A>, A, Rest: Arguments> Arguments for (Argument<K, A>, Rest) {
    const LEN: usize = Rest::LEN + 1;
    const LENT: usize = Rest::LENT + matches!(K::KIND, Kind::Lent) as usize;
    const READ: usize = Rest::READ + matches!(K::KIND, Kind::Value | Kind::Shared) as usize;
    type Values = (A, Rest::Values);
    type Shadows<M: Mode> = (K::Shadow<M>, Rest::Shadows<M>);
    type Stable = (<K::Passed as Pass<A>>::Stable, Rest::Stable);
    type Tangents<'t, const N: usize> = (Given<'t, View<K, A>, N>, Rest::Tangents<'t, N>);
    type Gradients = Cons<K::Active, Tangent<K::Subject>, Rest::Gradients>;
    type Returned = Cons<K::Returned, Tangent<K::Subject>, Rest::Returned>;
    type Outs<'t> = Cons<K::Active, &'t mut View<K, A>, Rest::Outs<'t>>;
    type Directions<'t> = Cons<K::Active, K::Direction<'t>, Rest::Directions<'t>>;

    #[inline]
    fn pass(&mut self) -> Self::Values {
        (K::Passed::pass(&mut self.0.0), self.1.pass())
    }

    #[inline]
    fn zeros(&self) -> Self::Tangents<'static, 1> {
        let zero = self.0.0.as_ref().map_or(Given::Absent, |value| Given::Owned([K::subject(value).zero_tangent()]));
        (zero, self.1.zeros())
    }

    #[inline]
    fn gradients((given, rest): Self::Tangents<'_, 1>) -> Self::Gradients {
        K::Active::cons(|| given.into_owned(), Rest::gradients(rest))
    }

    #[inline]
    fn returned((given, rest): Self::Tangents<'_, 1>) -> Self::Returned {
        K::Returned::cons(|| given.into_owned(), Rest::returned(rest))
    }

    #[inline]
    fn outs(outs: Self::Outs<'_>) -> Self::Tangents<'_, 1> {
        let (out, rest) = K::Active::uncons(outs);
        (out.map_or(Given::Absent, |out| Given::Lent([out])), Rest::outs(rest))
    }

    #[inline]
    fn directions(directions: Self::Directions<'_>) -> Self::Tangents<'_, 1> {
        let (direction, rest) = K::Active::uncons(directions);
        (direction.map_or(Given::Absent, K::direction), Rest::directions(rest))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn walk<W: Walker, const N: usize>(
        &self,
        ((given, rest), lane): (&mut Self::Tangents<'_, N>, usize),
        shadows: Ptr<Self::Shadows<W::Mode>>,
        walker: &mut W,
        enter: impl Fn(&mut W, Parameter) -> bool,
    ) {
        let tangent = given.side(lane);
        if let Some(value) = &self.0.0
            && K::KIND != Kind::Fixed
            && enter(walker, parameter::<K, A, Rest>(&tangent))
        {
            K::walk(value, tangent, shadows.field(offset_of!(Self::Shadows<W::Mode>, 0)), walker);
        }
        self.1.walk((rest, lane), shadows.field(offset_of!(Self::Shadows<W::Mode>, 1)), walker, enter);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn walk_tangents<W: Walker>(
        (given, rest): &mut Self::Tangents<'_, 1>,
        walker: &mut W,
        enter: impl Fn(&mut W, Parameter) -> bool,
    ) {
        let tangent = given.side(0);
        if K::KIND != Kind::Fixed && tangent.get().is_some() && enter(walker, parameter::<K, A, Rest>(&tangent)) {
            Target::walk_borrowed(tangent, Side::Absent, Ptr::NULL, walker);
        }
        Rest::walk_tangents(rest, walker, enter);
    }
}
