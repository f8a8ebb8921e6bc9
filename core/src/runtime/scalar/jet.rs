//! All that is derived from one float.
//!
//! Derivatives are computed in `f64` whatever the value's type, so a long sum of `f32` slopes keeps its digits.

use crate::runtime::flag::{Flag, No, Yes};

/// The derivative of one scalar operation, of up to three arguments.
pub trait Rule: Copy + Default + 'static {
    /// Whether its terms have guards against a zero seed.
    const HAS_GUARDS: bool = true;
    /// Whether it is a quotient, whose unguarded terms share a reciprocal and so can be wrong without being NaN.
    const MAY_OVERFLOW: bool = false;
    /// Whether its slope costs little beside its value, so that the forward sweep keeps that in place of the argument.
    const KEEPS_SLOPE: bool = false;

    /// The operation itself.
    fn value(a: f64, b: f64, c: f64) -> f64;

    /// The same without its guards. It is right, to rounding, wherever it is finite.
    #[inline]
    fn unguarded(a: f64, b: f64, c: f64) -> f64 {
        Self::value(a, b, c)
    }

    /// `d` times the partial by the argument `side`, at `[a, b, c, result]`.
    /// `d` is a tangent in a forward sweep, and an adjoint in a reverse one.
    fn term<J: Jet>(side: usize, d: Num<J>, at: [Num<J>; 4]) -> Num<J>;

    /// Whether the argument `side`, which is `value`, is passed over along with its tangent.
    #[inline]
    fn discards(_side: usize, _at: [f64; 4]) -> bool {
        false
    }

    /// If it has a kink at `[a, b, c, result]`, the value at which the arguments tie.
    #[inline]
    fn kink(_at: [f64; 4]) -> Option<f64> {
        None
    }

    /// In place of a kink, a point with the partials of the side that the arguments [drift](Jet::drift) to.
    ///
    /// Near a kink, only the ratios of the distances from it matter. So an argument that ties is replaced by its
    /// drift, and any other by an infinity.
    #[inline]
    fn beside<J: Jet>(at: [Num<J>; 4]) -> [Num<J>; 4] {
        if J::IS_SIDED
            && let Some(level) = Self::kink(at.map(|it| it.value))
            && at[..3].iter().all(|it| it.jet.drift().is_finite())
        {
            let [a, b, c, _] = at.map(|it| match (it.value - level, it.jet.drift()) {
                (gap, _) if gap.abs() > 0.0 => gap * f64::INFINITY,
                // `copysign` reads the sign of a zero.
                (gap @ 0.0, 0.0) => gap,
                (_, drift) => drift,
            });
            return [a, b, c, Self::value(a, b, c)].map(Num::constant);
        }
        at
    }
}

/// The tangents of a float: none, some lanes, or lanes of lanes for a higher order.
pub trait Jet: Copy + 'static {
    /// How deep the lanes are nested, and how many the outermost level has.
    const ORDER: usize;
    const WIDTH: usize;
    const ZERO: Self;
    /// Whether there are no tangents.
    type IsEmpty: Flag;
    /// Whether it is nothing but numbers, which any thread may compute with.
    const IS_NUMBERS: bool = false;
    /// Whether partials are computed with their guards.
    const IS_GUARDED: bool = true;
    /// Whether a tie follows the side that the direction moves to, as a higher derivative must.
    const IS_SIDED: bool = false;

    /// The jet of `result`. Bit `k` of `varying` says that argument `k` is no constant.
    fn chain<R: Rule>(arguments: [Num<Self>; 3], varying: u8, result: f64) -> Self;
    fn plus(self, other: Self) -> Self;
    /// A copy that is made float by float. LLVM would take a whole one through memory.
    #[inline]
    fn copied(&self) -> Self {
        *self
    }
    /// The tangent in a lane of the outermost level.
    fn lane(&mut self, index: usize) -> &mut f64;
    fn is_zero(self) -> bool;

    /// The tangent that breaks ties. It is zero unless the jet [`IS_SIDED`](Self::IS_SIDED).
    #[inline]
    fn drift(self) -> f64 {
        0.0
    }
}

/// A float beside its jet. Partials are computed on these, which is what gives them derivatives of their own.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Num<J> {
    pub value: f64,
    pub jet: J,
}

impl<J: Jet> Num<J> {
    /// Negative zero, since adding it changes nothing and so costs nothing.
    pub const ZERO: Self = Self::constant(-0.0);

    /// Stands for an operand that a term does not read.
    pub const UNREAD: Self = Self::constant(f64::NAN);

    #[inline]
    pub const fn constant(value: f64) -> Self {
        Num { value, jet: J::ZERO }
    }

    #[inline]
    pub fn apply<R: Rule>(arguments: [Self; 3], varying: u8) -> Self {
        let (a, b, c) = (arguments[0].value, arguments[1].value, arguments[2].value);
        let value = if J::IS_GUARDED { R::value(a, b, c) } else { R::unguarded(a, b, c) };
        Num { value, jet: J::chain::<R>(arguments, varying, value) }
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        (self.value == 0.0) & self.jet.is_zero()
    }
}

impl<J: Jet> core::ops::Add for Num<J> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Num { value: self.value + other.value, jet: self.jet.plus(other.jet) }
    }
}

/// No tangents, and no guards either.
#[derive(Clone, Copy)]
pub struct Unguarded;

/// No tangents. The first lane around it breaks ties.
#[derive(Clone, Copy, Debug)]
pub struct Sided;

macro_rules! empty {
    ($($Jet:ty = $zero:expr, $is_guarded:literal, $is_sided:literal;)*) => {$(
        impl Jet for $Jet {
            const ORDER: usize = 0;
            const WIDTH: usize = 0;
            const ZERO: Self = $zero;
            type IsEmpty = Yes;
            const IS_NUMBERS: bool = true;
            const IS_GUARDED: bool = $is_guarded;
            const IS_SIDED: bool = $is_sided;

            fn lane(&mut self, _: usize) -> &mut f64 {
                unreachable!("there are no lanes")
            }

            #[inline]
            fn chain<R: Rule>(_: [Num<Self>; 3], _: u8, _: f64) -> Self {
                $zero
            }

            #[inline]
            fn plus(self, _: Self) -> Self {
                $zero
            }

            #[inline]
            fn is_zero(self) -> bool {
                true
            }
        }
    )*};
}

empty! {
    () = (), true, false;
    Unguarded = Unguarded, false, false;
    Sided = Sided, true, true;
}

/// `J`, and `N` more directions whose tangents each have a `J` of their own.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Lanes<const N: usize, J = ()> {
    pub inner: J,
    pub lanes: [Num<J>; N],
}

impl<const N: usize, J: Jet> Jet for Lanes<N, J> {
    const ZERO: Self = Lanes { inner: J::ZERO, lanes: [Num::ZERO; N] };
    type IsEmpty = No;
    const ORDER: usize = J::ORDER + 1;
    const WIDTH: usize = N;
    const IS_NUMBERS: bool = J::IS_NUMBERS;
    const IS_SIDED: bool = J::IS_SIDED;

    #[inline]
    fn drift(self) -> f64 {
        if J::IS_SIDED && J::ORDER == 0 { self.lanes[0].value } else { self.inner.drift() }
    }

    #[inline]
    fn lane(&mut self, index: usize) -> &mut f64 {
        &mut self.lanes[index].value
    }

    #[inline]
    fn chain<R: Rule>([a, b, c]: [Num<Self>; 3], varying: u8, result: f64) -> Self {
        let lower = |x: Num<Self>| Num { value: x.value, jet: x.jet.inner };
        let inner = J::chain::<R>([lower(a), lower(b), lower(c)], varying, result);
        let mut at = [lower(a), lower(b), lower(c), Num { value: result, jet: inner }];
        // A term sees only `J`, so it cannot break a tie by this level's lane.
        if J::IS_SIDED && J::ORDER == 0 {
            at = R::beside([a, b, c, Num::constant(result)]).map(lower);
        }
        let counts = |side: usize| varying >> side & 1 == 1 && !R::discards(side, [a.value, b.value, c.value, result]);
        let term = |side: usize, d: Num<J>| if counts(side) { R::term(side, d, at) } else { Num::ZERO };
        let mut lanes = [Num::ZERO; N];
        for (k, lane) in lanes.iter_mut().enumerate() {
            *lane = term(0, a.jet.lanes[k]) + term(1, b.jet.lanes[k]) + term(2, c.jet.lanes[k]);
        }
        Lanes { inner, lanes }
    }

    #[inline]
    fn copied(&self) -> Self {
        let mut copy = *self;
        macro_rules! copy {
            ($($k:literal)*) => {$(if let (Some(to), Some(from)) = (copy.lanes.get_mut($k), self.lanes.get($k)) {
                to.value = from.value;
            })*};
        }
        copy!(0 1 2 3 4 5 6 7);
        copy
    }

    #[inline]
    fn plus(mut self, other: Self) -> Self {
        for (lane, other) in self.lanes.iter_mut().zip(other.lanes) {
            *lane = *lane + other;
        }
        Lanes { inner: self.inner.plus(other.inner), lanes: self.lanes }
    }

    #[inline]
    fn is_zero(self) -> bool {
        self.inner.is_zero() && self.lanes.iter().all(|lane| lane.is_zero())
    }
}
