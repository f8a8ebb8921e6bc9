//! The macros that make a descriptor, a body and its `run` from a few lines.

use crate::runtime::call::{Absent, Adapts, Callee, Lifts, Observes, Tied, Untied};
use crate::runtime::memory::Ptr;
use crate::runtime::shadow::{Buf, ShadowOf};
use crate::runtime::witness::unreached;

pub type Of<T, M> = ShadowOf<T, M>;
/// The shadow of a reference to a `T`.
pub type At<T, M> = Ptr<Of<T, M>>;
/// The shadow of a slice.
pub type Run<T, M> = Ptr<[Of<T, M>]>;
/// The shadow of a `Vec`.
pub type Buffer<T, M> = Buf<Of<T, M>>;

/// A descriptor that stands only if no annotated method has the name.
pub struct Yielding<K>(core::marker::PhantomData<K>);

/// The outcome of the search for an annotated method, which gives way to `K` if there is none.
pub trait Prefer<K> {
    type Callee;
}

impl<K, B, R, W, L> Prefer<K> for Callee<B, R, W, L, Absent> {
    type Callee = K;
}

macro_rules! found {
    ($($Style:ident)*) => {$(
        impl<K, B, R, W, L> Prefer<K> for Callee<B, R, W, L, $Style> {
            type Callee = Self;
        }
    )*};
}

found!(Tied Untied Lifts Adapts Observes);

impl<K> Yielding<K> {
    pub fn still_to_ask<T>(&self, _owner: T) -> T {
        unreached()
    }

    pub fn unless<Own: Prefer<K>>(self, _: Own) -> Own::Callee {
        unreached()
    }
}

/// Defines the rules of methods.
///
/// The header is `inherent` or `extension Trait`, the generics as `[T; N]`, the receiver's type and its bounds. Then
/// come the style, whether shadows are `admitted` or taken `verbatim`, and the name by which the rules see the tape.
///
/// A rule is its kind, how it takes its receiver, the arguments that it may write to, its descriptor, its own generics,
/// its arguments as `name: Type => shadow: Shadow` and its result as `Type => Shadow`. An argument without a shadow is
/// a constant. The kind says what the body gives:
///
/// - `paired`: the value, its shadow and the pullback.
/// - `linked`: the value and its shadow. It moves no adjoint, and records nothing.
/// - `recorded`: the value and a `Held`, from arguments that are `Held`.
macro_rules! rules {
    (inherent $generics:tt $Self:ty where $bounds:tt, $Style:ident, $passing:ident, $tape:ident;
     $($kind:ident $Receiver:ident $([$($writes:ident)*])? $name:ident $own:tt $arguments:tt -> $R:ty => $S:ty
       $(where $more:tt)? $body:block)*) => {$(
        const _: () = {
            body!($name $generics $Self, $bounds $kind $passing $tape $own $arguments $R, $S, [$($more)?] $body);
            descriptor!($name $generics $Self, $bounds $name<$Self>, $Receiver [$($($writes)*)?] $Style);
        };
    )*};
    (extension $Trait:ident $generics:tt $Self:ty where $bounds:tt, $Style:ident, $passing:ident, $tape:ident;
     $($kind:ident $Receiver:ident $([$($writes:ident)*])? $name:ident $own:tt $arguments:tt -> $R:ty => $S:ty
       $(where $more:tt)? $body:block)*) => {
        $(body!($name $generics $Self, $bounds $kind $passing $tape $own $arguments $R, $S, [$($more)?] $body);)*

        pub trait $Trait: Sized {
            $(rules!(@method $Receiver $name callee!($name<Self>, $Receiver<Self>, [$($($writes)*)?] $Style));)*
        }

        rules!(@blanket $Trait $generics $Self, $bounds);
    };
    (@method ByValue $name:ident $Callee:ty) => { fn $name(self) -> $Callee { unreached() } };
    (@method $Receiver:ident $name:ident $Callee:ty) => { fn $name(&self) -> $Callee { unreached() } };
    (@blanket $Trait:ident [$($T:ident),*] $Self:ty, [$($bounds:tt)*]) => {
        impl<$($T),*> $Trait for $Self where $($bounds)* {}
    };
}

macro_rules! flags {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, flags!($($rest)*)) };
}

macro_rules! callee {
    ($Body:ty, $Receiver:ty, [$($writes:ident)*] $Style:ident) => {
        Callee<$Body, $Receiver, flags!($($writes)*), flags!($($writes)*), $Style>
    };
}

/// The descriptor of an inherent method.
macro_rules! descriptor {
    ($name:ident [$($T:ident),* $(; $N:ident)?] $Self:ty, [$($bounds:tt)*] $Body:ty,
     $Receiver:ident $writes:tt $Style:ident) => {
        impl<$($T,)* $(const $N: usize,)? Deep: AtLevel<$Receiver<$Self>>, Rest> Levels<$Self, Deep, Rest>
        where
            $($bounds)*
        {
            pub fn $name(&self) -> callee!($Body, Deep::Receiver, $writes $Style) {
                unreached()
            }
        }
    };
}

/// A body of no size, that stands for a method of the type `X`.
macro_rules! marker {
    ($($name:ident)*) => {$(
        #[allow(non_camel_case_types)]
        pub struct $name<X: ?Sized>(core::marker::PhantomData<X>);

        impl<X: ?Sized> Default for $name<X> {
            #[inline]
            fn default() -> Self {
                $name(core::marker::PhantomData)
            }
        }
    )*};
}

macro_rules! body {
    ($name:ident [$($T:ident),* $(; $N:ident)?] $Self:ty, [$($bounds:tt)*] $($rest:tt)*) => {
        marker!($name);

        #[allow(clippy::multiple_bound_locations)]
        impl<$($T,)* $(const $N: usize)?> $name<$Self> where $($bounds)* {
            run!([$($T,)* $($N,)?] $($rest)*);
        }
    };
}

macro_rules! run {
    ([$($outer:tt)*] $kind:ident $passing:ident $tape:ident [$($G:ident),* $(; $K:ident)?]
     ($($argument:ident: $A:ty $(=> $shadow:tt: $D:ty)?),*) $R:ty, $S:ty, [$([$($more:tt)*])?] $body:block) => {
        #[inline]
        #[track_caller]
        #[allow(unused_variables, clippy::type_complexity, clippy::extra_unused_lifetimes, clippy::unused_unit)]
        pub fn run<'a, M: Mode, $($G,)* $(const $K: usize,)? Stable, Seeded>(
            &self,
            $tape: &mut Tape<M>,
            ($($argument,)*): ($($A,)*),
            shadows: run!(@type $passing ($(run!(@or [$($D)?] Inert),)*)),
            _: Advice<M, Stable, Seeded>,
        ) -> (
            $R,
            $S,
            run!(@pullback $kind $S, run!(@type $passing ($(run!(@or [$($D)?] Inert),)*)),
                $($outer)* M, $($G,)* $($K,)? Stable, Seeded),
        )
        where
            $($($more)*)?
        {
            run!(@$passing $kind $tape shadows ($(run!(@or [$($shadow)?] _),)*) $S, $body)
        }
    };
    (@or [] $default:tt) => { $default };
    (@or [$given:tt] $default:tt) => { $given };
    (@type admitted $D:ty) => { $D };
    (@type verbatim $D:ty) => { Verbatim<$D> };
    // An `impl Pullback` would name the types of all the arguments, and those of iterators are large.
    (@pullback recorded $S:ty, $D:ty, $($generics:tt)*) => { fn(&mut Tape<M>, $S) -> $D };
    (@pullback $kind:ident $S:ty, $D:ty, $($generics:tt)*) => { impl Pullback<M, $S, $D> + use<$($generics)*> };
    (@admitted recorded $tape:ident $shadows:ident $pattern:tt $S:ty, $body:block) => {{
        let (value, shadow) = record_all($tape, $shadows, |$tape, $pattern| -> (_, Held<$S>) { $body });
        (value, shadow, replay_all)
    }};
    (@verbatim recorded $tape:ident $shadows:ident $pattern:tt $S:ty, $body:block) => {{
        let (value, shadow) = record_all($tape, $shadows.0, |$tape, $pattern| -> (_, Held<$S>) { $body });
        (value, shadow, |tape, seed| Verbatim(replay_all(tape, seed)))
    }};
    (@admitted $kind:ident $($rest:tt)*) => { run!(@$kind $($rest)*) };
    (@verbatim $kind:ident $tape:ident $shadows:ident $($rest:tt)*) => {{
        let Verbatim($shadows) = $shadows;
        let (value, shadow, back) = typed(&$shadows, run!(@$kind $tape $shadows $($rest)*));
        (value, shadow, move |tape: &mut Tape<M>, seed| Verbatim(back(tape, seed)))
    }};
    (@paired $tape:ident $shadows:ident $pattern:tt $S:ty, $body:block) => {{
        let $pattern = $shadows;
        $body
    }};
    (@linked $tape:ident $shadows:ident $pattern:tt $S:ty, $body:block) => {{
        let $pattern = $shadows;
        let (value, shadow): (_, $S) = $body;
        (value, shadow, no_seeds)
    }};
    (@recorded $tape:ident $shadows:ident $pattern:tt $S:ty, $body:block) => {
        recorded!($tape, $shadows, |$tape, $pattern| -> (_, Held<$S>) { $body })
    };
}

/// Defines the rules of free functions, each with the path of std's own. They are otherwise written as in `rules!`.
macro_rules! functions {
    ($Style:ident, $passing:ident, $tape:ident;
     $($kind:ident $path:literal $([$($writes:ident)*])? $name:ident $own:tt $arguments:tt -> $R:ty => $S:ty
       $(where $more:tt)? $body:block)*) => {$(
        #[derive(Default)]
        #[allow(non_camel_case_types)]
        pub struct $name {}

        impl $name {
            #[inline]
            pub fn __callee() -> callee!(Self, NoReceiver, [$($($writes)*)?] $Style) {
                Callee::default()
            }

            /// Whether the function item with this type name is std's.
            #[inline]
            pub fn is(&self, item: &str) -> bool {
                item.starts_with(concat!($path, "<"))
            }

            run!([] $kind $passing $tape $own $arguments $R, $S, [$($more)?] $body);
        }
    )*};
}

/// Declares inherent methods that write nothing and return no float.
macro_rules! observers {
    ($([$($generics:tt)*] $Self:ty: $($name:ident)*;)*) => {$(
        impl<Deep, Rest, $($generics)*> Levels<$Self, Deep, Rest> {
            $(pub fn $name(&self) -> Observer {
                unreached()
            })*
        }
    )*};
}

/// Declares such methods in a trait, where they give way to annotated ones.
macro_rules! yielding_observers {
    ($($name:ident)*) => {$(
        fn $name(&self) -> Yielding<crate::runtime::call::Decider> {
            unreached()
        }
    )*};
}

/// What the macros above name, and most rules use.
pub mod prelude {
    pub use super::{At, Buffer, Of, Run, Yielding};
    pub(crate) use crate::runtime::call::recorded;
    pub use crate::runtime::call::{
        Advice, AtLevel, ByMut, ByRef, ByValue, Callee, Held, Levels, NoReceiver, Observer, Tied, Untied, Verbatim,
        hold,
    };
    use crate::runtime::call::{HoldAll, record_rule, replay};
    pub use crate::runtime::flag::{Flag, Inert, No, Yes};
    pub use crate::runtime::memory::{Ptr, Tape};
    pub use crate::runtime::mode::Mode;
    pub use crate::runtime::shadow::{
        Buf, Follow, Lifted, Maybe, Pullback, Shadow, Shadowed, ZeroOf, accumulate, load, record, release, store,
        withdraw,
    };
    pub use crate::runtime::witness::unreached;
    use crate::runtime::witness::witness;
    pub use alloc::{boxed::Box, vec::Vec};

    /// The pullback of a rule that moves no adjoint.
    #[inline]
    pub fn no_seeds<M, S, D: Shadow>(_: &mut Tape<M>, _: S) -> D {
        D::ZERO
    }

    /// Runs a rule that records its steps, and leaves all that [`replay_all`] needs on the tape.
    #[inline]
    pub fn record_all<M: Mode, D: HoldAll, R, S: Shadow>(
        tape: &mut Tape<M>,
        shadows: D,
        rule: impl FnOnce(&mut Tape<M>, D::Held) -> (R, Held<S>),
    ) -> (R, S) {
        let (value, result) = record_rule(tape, shadows, rule);
        if M::REVERSE {
            tape.push(result.cell);
        }
        (value, result.shadow)
    }

    pub fn replay_all<M, S: Shadow, D: Shadow>(tape: &mut Tape<M>, seed: S) -> D {
        replay(tape.pop(), witness())(tape, seed)
    }

    /// Gives the pullback of a variant its signature.
    #[inline]
    pub fn typed<M, D, R, S, P: Pullback<M, S, D>>(_: &D, variant: (R, S, P)) -> (R, S, P) {
        variant
    }
}
