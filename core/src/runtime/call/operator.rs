//! Operators whose operands the macro does not know to be floats, and the other traits of std.

use crate::runtime::body::{Guard, Scalar, UNREAD, num, tangent, terms};
use crate::runtime::flag::{And, Flag, Flags, Inert, No, Or, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Jet, Num, Number, Rule, rules};
use crate::runtime::shadow::{
    Admit, Keep, Pullback, Real, Shadow, accumulate, admit, keep, load, restore, store, withdraw,
};
use crate::runtime::witness::{Witness, like, type_of, witness};

/// The variant of the method of one of std's traits, which `Tag` names. `Self` and `Second` are the types of the
/// method's arguments, with `()` for one that it lacks.
pub trait Variant<Second, Tag, M: Mode>: Sized {
    type Output;
    type Shadows: Shadow;
    type Shadow: Shadow;

    fn run(
        tape: &mut Tape<M>,
        arguments: (Self, Second),
        shadows: Self::Shadows,
    ) -> (Self::Output, Self::Shadow, impl Pullback<M, Self::Shadow, Self::Shadows> + use<Self, Second, Tag, M>);

    /// The same, where `Idle` lists the arguments that are constants.
    #[inline]
    fn run_with<Idle: Flags>(
        tape: &mut Tape<M>,
        arguments: (Self, Second),
        shadows: Self::Shadows,
    ) -> (Self::Output, Self::Shadow, impl Pullback<M, Self::Shadow, Self::Shadows> + use<Self, Second, Tag, M, Idle>)
    {
        Self::run(tape, arguments, shadows)
    }
}

/// An operator, on the operands `A` and `B`.
pub trait Operator<A, B> {
    type Output;

    fn apply(a: A, b: B) -> Self::Output;
}

/// An operator on floats.
pub trait Arithmetic {
    type Rule: Rule;
    /// Whether its reverse runs in lanes.
    const IS_IN_LANES: bool = false;
    /// Whether its pullback holds the operands that it reads. If not, it is handed them with its seed.
    type Holds: Holding;
    /// Whether the terms read the first operand, the second and the result, given which operands are active.
    type ReadsA<A: Flag, B: Flag>: Flag;
    type ReadsB<A: Flag, B: Flag>: Flag;
    type ReadsResult<A: Flag, B: Flag>: Flag;
}

/// A flag that says whether a seed `S` comes alone, or with the operands.
pub trait Holding: Flag {
    type Seed<S, J>;

    fn join<S, J>(seed: S, at: [Num<J>; 2]) -> Self::Seed<S, J>;
    fn split<S, J: Jet>(seed: Self::Seed<S, J>) -> (S, [Num<J>; 2]);
}

impl Holding for Yes {
    type Seed<S, J> = S;

    #[inline]
    fn join<S, J>(seed: S, _: [Num<J>; 2]) -> S {
        seed
    }

    #[inline]
    fn split<S, J: Jet>(seed: S) -> (S, [Num<J>; 2]) {
        (seed, [Num::UNREAD; 2])
    }
}

impl Holding for No {
    type Seed<S, J> = (S, [Num<J>; 2]);

    #[inline]
    fn join<S, J>(seed: S, at: [Num<J>; 2]) -> (S, [Num<J>; 2]) {
        (seed, at)
    }

    #[inline]
    fn split<S, J: Jet>(seed: (S, [Num<J>; 2])) -> (S, [Num<J>; 2]) {
        seed
    }
}

/// The names of std's traits.
pub mod tag {
    use super::{Arithmetic, Flag, No, Operator, rules};
    use core::ops;

    macro_rules! tags {
        ($($Tag:ident)*) => {$(
            #[derive(Clone, Copy)]
            pub struct $Tag;
        )*};
    }

    tags!(Clone Default Deref DerefMut From Index IndexMut IntoIterator Iterator Neg Product Sum);
    tags!(FromIterator Identity TryFrom);

    macro_rules! arithmetic {
        ($($Op:ident $op:ident $Assign:ident $assign:ident: $a:ty, $b:ty, $result:ty;)*) => {$(
            tags!($Op $Assign);
            arithmetic!(@reads $Op $Op: $a, $b, $result);
            arithmetic!(@reads $Assign $Op: $a, $b, $result);

            impl<A: ops::$Op<B>, B> Operator<A, B> for $Op {
                type Output = A::Output;

                #[inline]
                #[track_caller]
                fn apply(a: A, b: B) -> A::Output {
                    a.$op(b)
                }
            }

            impl<A: ops::$Assign<B> + ?Sized, B> Operator<&mut A, B> for $Assign {
                type Output = ();

                #[inline]
                #[track_caller]
                fn apply(a: &mut A, b: B) {
                    a.$assign(b);
                }
            }
        )*};
        (@reads $Tag:ident $Rule:ident: $a:ty, $b:ty, $result:ty) => {
            impl Arithmetic for $Tag {
                type Rule = rules::$Rule;
                type Holds = super::Yes;
                type ReadsA<A: Flag, B: Flag> = $a;
                type ReadsB<A: Flag, B: Flag> = $b;
                type ReadsResult<A: Flag, B: Flag> = $result;
            }
        };
    }

    arithmetic! {
        Add add AddAssign add_assign: No, No, No;
        Sub sub SubAssign sub_assign: No, No, No;
        Mul mul MulAssign mul_assign: B, A, No;
        Div div DivAssign div_assign: No, super::Yes, B;
        Rem rem RemAssign rem_assign: B, B, B;
    }

    arithmetic!(@reads Neg Neg: No, No, No);
    arithmetic!(@reads Identity Identity: No, No, No);

    impl<A> Operator<A, ()> for Identity {
        type Output = A;

        #[inline]
        fn apply(a: A, (): ()) -> A {
            a
        }
    }

    impl<A: ops::Neg> Operator<A, ()> for Neg {
        type Output = A::Output;

        #[inline]
        #[track_caller]
        fn apply(a: A, (): ()) -> A::Output {
            -a
        }
    }
}

/// A [`Number`], or the second operand of an operator that has only one.
pub trait Second {
    fn value(&self) -> f64;
}

impl<T: Number> Second for T {
    #[inline]
    fn value(&self) -> f64 {
        self.widen()
    }
}

impl Second for () {
    #[inline]
    fn value(&self) -> f64 {
        UNREAD
    }
}

/// The shadow of a float or of a reference to one.
#[diagnostic::on_unimplemented(
    message = "this float has no derivative, and is no constant either",
    note = "a float that is read out of an `Err` has lost its derivative: return it in `Ok`, or wrap the read in \
            `constant(..)`"
)]
pub trait Operand<M: Mode>: Shadow {
    type Scalar: Scalar<M> + Shadow<Live = Self::Live>;
    /// What the reverse sweep needs to find the float.
    type Way: Copy;

    fn read(self) -> (Self::Scalar, Self::Way);
    fn unread(way: Self::Way, seed: Self::Scalar) -> Self;
}

macro_rules! by_value {
    ($($Shadow:ty),*) => {$(
        impl<M: Mode> Operand<M> for $Shadow {
            type Scalar = Self;
            type Way = ();

            #[inline]
            fn read(self) -> (Self, ()) {
                (self, ())
            }

            #[inline]
            fn unread((): (), seed: Self) -> Self {
                seed
            }
        }
    )*};
}

by_value!(Inert, Real<M>);

impl<M: Mode> Operand<M> for Ptr<Real<M>> {
    type Scalar = Real<M>;
    type Way = Self;

    #[inline]
    fn read(self) -> (Real<M>, Self) {
        (load(self), self)
    }

    #[inline]
    fn unread(place: Self, seed: Real<M>) -> Self {
        accumulate(place, seed);
        Ptr::NULL
    }
}

/// Method lookup on this chooses between [`Floats`], [`Annotated`] and [`Plain`], in that order.
pub struct Operands<M, Op, A, B>(Witness<(M, Op, A, B)>);

#[inline]
pub fn operands<M, Op, A, B>(_: Witness<M>, _: Op, _: Witness<A>, _: Witness<B>) -> Operands<M, Op, A, B> {
    Operands(witness())
}

impl<M, Op, A: Number, B: Second> Operands<M, Op, A, B> {
    #[inline]
    pub fn rule(self) -> Floats<Op> {
        Floats(witness())
    }
}

pub trait AnnotatedOperator<Op>: Sized {
    #[inline]
    fn rule(self) -> Annotated<Op> {
        Annotated(witness())
    }
}

impl<M: Mode, Op, A: Variant<B, Op, M>, B> AnnotatedOperator<Op> for Operands<M, Op, A, B> {}

pub trait PlainOperator<Op> {
    #[inline]
    fn rule(&self) -> Plain<Op> {
        Plain(witness())
    }
}

impl<M, Op, A, B> PlainOperator<Op> for Operands<M, Op, A, B> {}

pub struct Floats<Op>(pub(super) Witness<Op>);

type Either<A, B> = Or<<A as Shadow>::Live, Or<<B as Shadow>::Live, No>>;

/// The shadow of the result of an operation on floats, and a pullback that holds only the values that it reads.
#[inline]
#[allow(clippy::type_complexity)]
fn linearise<M: Mode, Op: Arithmetic, A: Scalar<M>, B: Scalar<M>>(
    [a, b, result]: [f64; 3],
    (d_a, d_b): (A, B),
) -> (Keep<Either<A, B>, Real<M>>, impl FnOnce(Real<M>, [Num<M::Jet>; 2]) -> (A, B) + Copy + use<M, Op, A, B>) {
    let (mode, rule) = (witness::<M>(), Op::Rule::default());
    let d_result = tangent(mode, rule, [a, b, UNREAD, result], (d_a, d_b, Inert));
    let a = <And<Op::Holds, Op::ReadsA<A::Live, B::Live>>>::wrap(|| num(mode, a, d_a));
    let b = <And<Op::Holds, Op::ReadsB<A::Live, B::Live>>>::wrap(|| num(mode, b, d_b));
    let result =
        <Op::ReadsResult<A::Live, B::Live>>::wrap(|| num(mode, result, restore::<Either<A, B>, Real<M>>(d_result)));
    let pullback = move |d_result, handed: [Num<M::Jet>; 2]| {
        let at = [
            <And<Op::Holds, Op::ReadsA<A::Live, B::Live>>>::unwrap(a).unwrap_or(handed[0]),
            <And<Op::Holds, Op::ReadsB<A::Live, B::Live>>>::unwrap(b).unwrap_or(handed[1]),
            Num::UNREAD,
            <Op::ReadsResult<A::Live, B::Live>>::unwrap(result).unwrap_or(Num::UNREAD),
        ];
        // A term that reads nothing cannot make a NaN of a zero seed.
        let guard = Guard { products: <Op::ReadsA<No, Yes>>::SET, in_lanes: Op::IS_IN_LANES };
        let [d_a, d_b, _] = terms((rule, guard), d_result, at, [A::Live::SET, B::Live::SET, false]);
        (A::from_real(d_a), B::from_real(d_b))
    };
    (d_result, pullback)
}

impl<Op: Arithmetic> Floats<Op> {
    #[inline]
    #[allow(clippy::type_complexity)]
    pub fn apply<M: Mode, A: Number, B: Second, DA: Operand<M>, DB: Operand<M>>(
        self,
        _: &mut Tape<M>,
        (a, b): (A, B),
        (d_a, d_b): (DA, DB),
    ) -> (
        Op::Output,
        Keep<Either<DA, DB>, Real<M>>,
        impl Pullback<M, <Op::Holds as Holding>::Seed<Keep<Either<DA, DB>, Real<M>>, M::Jet>, (DA, DB)>
        + use<Op, M, A, B, DA, DB>,
    )
    where
        Op: Operator<A, B, Output: Number>,
    {
        let ((d_a, to_a), (d_b, to_b)) = (d_a.read(), d_b.read());
        let (first, second) = (a.widen(), b.value());
        let result = Op::apply(a, b);
        let (d_result, back) = linearise::<M, Op, _, _>([first, second, result.widen()], (d_a, d_b));
        let pullback = move |_: &mut Tape<M>, seed| {
            let (seed, handed) = Op::Holds::split::<_, M::Jet>(seed);
            let (d_a, d_b) = back(restore::<Either<DA, DB>, _>(seed), handed);
            (DA::unread(to_a, d_a), DB::unread(to_b, d_b))
        };
        (result, d_result, pullback)
    }

    /// `a op= b`. The pullback is given the place of `a` again, in place of a seed.
    #[inline]
    #[allow(clippy::type_complexity)]
    pub fn assign<'a, M: Mode, A: Number, B: Second, S: Scalar<M>, DB: Operand<M>>(
        self,
        tape: &mut Tape<M>,
        (a, b): (&'a mut A, B),
        (place, d_b): (Ptr<S>, DB),
    ) -> (No, impl Pullback<M, Ptr<S>, (DB,)> + use<Op, M, A, B, S, DB>)
    where
        Op: for<'b> Operator<&'b mut A, B>,
        DB::Scalar: Admit<S, B>,
    {
        let (d_b, to_b) = d_b.read();
        let (first, second) = (a.widen(), b.value());
        Op::apply(a, b);
        let (d_result, back) = linearise::<M, Op, _, _>([first, second, a.widen()], (load(place), d_b));
        store(tape, place, S::from_real(restore::<Either<S, DB>, _>(d_result)));
        let pullback = move |_: &mut Tape<M>, place| {
            let (d_a, d_b) = back(withdraw::<S>(place).real(), [Num::UNREAD; 2]);
            accumulate(place, d_a);
            (DB::unread(to_b, d_b),)
        };
        (No, pullback)
    }
}

pub struct Annotated<Op>(Witness<Op>);

type Idle<D> = <<D as Shadow>::Live as Flag>::Opposite;
type Both<DA, DB, S> = And<<S as Shadow>::Live, Either<DA, DB>>;

impl<Op> Annotated<Op> {
    #[inline]
    #[allow(clippy::type_complexity)]
    pub fn apply<M: Mode, A, B, DA: Admit<SA, A>, DB: Admit<SB, B>, SA: Shadow, SB: Shadow>(
        self,
        tape: &mut Tape<M>,
        (a, b): (A, B),
        (d_a, d_b): (DA, DB),
    ) -> (
        <A as Variant<B, Op, M>>::Output,
        Keep<Both<DA, DB, A::Shadow>, A::Shadow>,
        impl Pullback<M, Keep<Both<DA, DB, A::Shadow>, A::Shadow>, (DA, DB)> + use<Op, M, A, B, DA, DB, SA, SB>,
    )
    where
        A: Variant<B, Op, M, Shadows = (SA, SB)>,
        Op: Operator<A, B, Output = <A as Variant<B, Op, M>>::Output>,
    {
        let (value, shadow, steps) = if <Either<DA, DB>>::SET {
            let ((d_a, first), (d_b, second)) = (admit(tape, d_a, &a), admit(tape, d_b, &b));
            let (value, shadow, pullback) = A::run_with::<(Idle<DA>, (Idle<DB>, ()))>(tape, (a, b), (d_a, d_b));
            (value, shadow, Some((first, second, pullback)))
        } else {
            (Op::apply(a, b), Shadow::ZERO, None)
        };
        let (types, steps) = (type_of(&steps), <Either<DA, DB>>::wrap(|| steps.expect("an operand is active")));
        let pullback = move |tape: &mut Tape<M>, seed| match like(types, <Either<DA, DB>>::unwrap(steps)) {
            Some((first, second, pullback)) => {
                let (d_a, d_b) = pullback(tape, restore::<Both<DA, DB, A::Shadow>, _>(seed));
                let (d_b,) = second(tape, d_b);
                (first(tape, d_a).0, d_b)
            }
            None => (DA::ZERO, DB::ZERO),
        };
        (value, keep::<Both<DA, DB, A::Shadow>, _>(shadow), pullback)
    }

    #[inline]
    #[allow(clippy::type_complexity)]
    pub fn assign<'a, M: Mode, A, B, S: Shadow, DB: Admit<SB, B>, SA: Shadow, SB: Shadow>(
        self,
        tape: &mut Tape<M>,
        arguments: (&'a mut A, B),
        (place, d_b): (Ptr<S>, DB),
    ) -> (Yes, impl Pullback<M, Ptr<S>, (DB,)> + use<'a, Op, M, A, B, S, DB, SA, SB>)
    where
        &'a mut A: Variant<B, Op, M, Shadows = (SA, SB), Output = ()>,
        Op: Operator<&'a mut A, B, Output = ()>,
        Keep<S::Live, Ptr<S>>: Admit<SA, &'a mut A>,
        Keep<DB::Live, Ptr<S>>: Writable<S::Live>,
    {
        let ((), unit, back) = self.apply(tape, arguments, (keep::<S::Live, _>(place), d_b));
        (Yes, move |tape: &mut Tape<M>, _| (back(tape, unit).1,))
    }
}

/// `Self` is a constant, or goes to a place that is `Live`.
#[diagnostic::on_unimplemented(
    message = "an active value is combined into a Const place",
    label = "its derivative would be lost here",
    note = "make the place differentiable, or wrap the value in `constant(..)` if its derivative is meant to be dropped"
)]
pub trait Writable<Live> {}

impl<F> Writable<F> for Inert {}
impl<S> Writable<Yes> for Ptr<S> {}

pub struct Plain<Op>(Witness<Op>);

#[diagnostic::on_unimplemented(
    message = "this operator has no derivative for `{A}` and `{B}`",
    label = "an operand is active",
    note = "add `#[autodiff]` to the `impl` of the operator, or wrap the operands in `constant(..)`"
)]
pub trait Constants<A, B> {}

impl<A, B> Constants<A, B> for No {}

impl<Op> Plain<Op> {
    #[inline]
    #[track_caller]
    pub fn apply<M, A, B, D: Shadow<Live: Constants<A, B>>>(
        self,
        _: &mut Tape<M>,
        (a, b): (A, B),
        _: D,
    ) -> (Op::Output, Inert, impl Pullback<M, Inert, D> + use<Op, M, A, B, D>)
    where
        Op: Operator<A, B>,
    {
        (Op::apply(a, b), Inert, |_: &mut Tape<M>, _| D::ZERO)
    }

    #[inline]
    #[track_caller]
    pub fn assign<'a, M, A, B, S: Shadow, DB: Shadow>(
        self,
        _: &mut Tape<M>,
        (a, b): (&'a mut A, B),
        _: (Ptr<S>, DB),
    ) -> (No, impl Pullback<M, Ptr<S>, (DB,)> + use<Op, M, A, B, S, DB>)
    where
        Op: Operator<&'a mut A, B>,
        Either<S, DB>: Constants<A, B>,
    {
        Op::apply(a, b);
        (No, |_: &mut Tape<M>, _| (DB::ZERO,))
    }
}

// Generic code asks for the variants of a type parameter's operators, and may be given floats.
macro_rules! float_variants {
    ($($float:ty),*) => {$(
        float_variants!(@each $float, $float, Real<M>: Add Sub Mul Div Rem);
        float_variants!(@each $float, (), Inert: Neg);
        float_variants!(@assign $float: AddAssign SubAssign MulAssign DivAssign RemAssign);
    )*};
    (@each $float:ty, $Second:ty, $Shadow:ty: $($Tag:ident)*) => {$(
        impl<M: Mode> Variant<$Second, tag::$Tag, M> for $float {
            type Output = $float;
            type Shadows = (Real<M>, $Shadow);
            type Shadow = Real<M>;

            #[inline]
            fn run(
                tape: &mut Tape<M>,
                arguments: (Self, $Second),
                shadows: Self::Shadows,
            ) -> ($float, Real<M>, impl Pullback<M, Real<M>, Self::Shadows> + use<M>) {
                Floats::<tag::$Tag>(witness()).apply(tape, arguments, shadows)
            }
        }
    )*};
    (@assign $float:ty: $($Tag:ident)*) => {$(
        impl<'a, M: Mode> Variant<$float, tag::$Tag, M> for &'a mut $float {
            type Output = ();
            type Shadows = (Ptr<Real<M>>, Real<M>);
            type Shadow = Inert;

            #[inline]
            fn run(
                tape: &mut Tape<M>,
                arguments: (Self, $float),
                shadows: Self::Shadows,
            ) -> ((), Inert, impl Pullback<M, Inert, Self::Shadows> + use<'a, M>) {
                let (_, back) = Floats::<tag::$Tag>(witness()).assign(tape, arguments, shadows);
                ((), Inert, move |tape: &mut Tape<M>, _| (Ptr::NULL, back(tape, shadows.0).0))
            }
        }
    )*};
}

float_variants!(f32, f64);
