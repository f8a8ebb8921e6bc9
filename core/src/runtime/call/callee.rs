//! What a function or a method publishes about itself: a value of zero size, whose type rustc carries to the caller.

use crate::runtime::flag::{Flag, Flags, Inert, No, Yes};
use crate::runtime::memory::Tape;
use crate::runtime::mode::Mode;
use crate::runtime::shadow::Real;
use crate::runtime::witness::unreached;
use core::marker::PhantomData;

/// `body.run(tape, arguments, shadows, advice)` is the variant.
///
/// `Takes` describes its `Parameters`, and `Lends` lists those that are a `&mut`.
pub struct Callee<Body, Receiver = NoReceiver, Takes = (), Lends = (), Style = Tied> {
    pub body: Body,
    pub receiver: Receiver,
    marks: PhantomData<(Takes, Lends, Style)>,
}

impl<B: Default, R: Default, W, L, S> Default for Callee<B, R, W, L, S> {
    #[inline]
    fn default() -> Self {
        Callee { body: B::default(), receiver: R::default(), marks: PhantomData }
    }
}

impl<B, R: Receive, W: Parameters, L, S: Style> Callee<B, R, W, L, S> {
    /// For each argument, whether the variant takes a shadow for it.
    #[inline]
    pub fn accepts(&self) -> S::Accepts<W::Accepts> {
        Default::default()
    }

    /// Whether it is a function of the user's, rather than a rule of this crate.
    #[inline]
    pub fn is_declared(&self) -> W::IsDeclared {
        Default::default()
    }

    /// Whether the receiver's shadow is passed as a pointer.
    #[inline]
    pub fn borrows(&self) -> R::Borrows {
        Default::default()
    }

    /// Whether the method takes `&mut self`.
    #[inline]
    pub fn lends(&self) -> R::Lends {
        Default::default()
    }

    /// Whether that pointer may lead into the variable that the receiver is a part of.
    #[inline]
    pub fn pins(&self) -> R::Pins {
        Default::default()
    }
}

/// What a callee says of its parameters. A rule of std takes a shadow for them all.
pub trait Parameters {
    type Accepts: Flags;
    type IsDeclared: Flag;
}

/// The list of the parameters that are not Const.
pub struct Declared<List>(List);

impl<List: Flags> Parameters for Declared<List> {
    type Accepts = List;
    type IsDeclared = Yes;
}

impl<List: Flags> Parameters for List {
    type Accepts = Yes;
    type IsDeclared = No;
}

/// What a caller knows, and a variant may use or ignore.
///
/// `Stable` lists the references whose targets will not change or move before the pullback has run. If `Seeded` is
/// set, the pullback will be called at once with `seed`, so the variant may run both sweeps together.
pub struct Advice<M: Mode, Stable, Seeded> {
    pub seed: Real<M>,
    pub facts: (Stable, Seeded),
}

#[inline]
pub fn advice<M: Mode, Stable: Flags>(stable: Stable) -> Advice<M, Stable, No> {
    Advice { seed: Real::from_jet(crate::runtime::scalar::Jet::ZERO), facts: (stable, No) }
}

/// How a variant stands to its plain function.
pub trait Style {
    /// Whether the variant runs in place of the function, given whether any argument is active.
    type Runs<Active: Flag>: Flag;
    /// Whether its result may be active.
    type Keeps<Active: Flag>: Flag;
    /// Whether an active argument is an error.
    type Refuses: Flag;
    /// The style of a call that has a closure in it, whose type the result's may hold.
    type Loose;
    type Accepts<Declared: Flags>: Flags;
}

#[inline]
pub fn loosen<B: Default, R: Default, W, L, S: Style>(_: Callee<B, R, W, L, S>) -> Callee<B, R, W, L, S::Loose> {
    Callee::default()
}

macro_rules! styles {
    ($($(#[$doc:meta])* $Name:ident: $Runs:ty, $Keeps:ty, $Refuses:ty, $Loose:ty, $Accepts:ty;)*) => {$(
        $(#[$doc])*
        pub struct $Name;

        impl Style for $Name {
            type Loose = $Loose;
            type Accepts<Declared: Flags> = $Accepts;
            type Runs<Active: Flag> = $Runs;
            type Keeps<Active: Flag> = $Keeps;
            type Refuses = $Refuses;
        }
    )*};
}

styles! {
    /// The variant returns the function's own type.
    Tied: Active, Active, No, Untied, Declared;
    /// The variant returns a closure or an iterator of another type, so the two cannot be chosen between late.
    Untied: Yes, Active, No, Untied, Declared;
    /// The same for a closure, which takes active arguments whatever it was made from.
    Lifts: Yes, Yes, No, Lifts, Declared;
    /// There is no variant.
    Absent: No, Active, Yes, Absent, ();
    /// None is needed: the function writes nothing, and its result holds no float.
    Observes: No, Active, No, Observes, ();
    /// The same for a trait's method, which a plain inherent one may hide. The result's type must bear it out.
    Decides: No, Active, No, Decides, ();
}

pub type Missing = Callee<NoBody, NoReceiver, (), (), Absent>;
pub type Decider = Callee<NoBody, NoReceiver, (), (), Decides>;
pub type Observer = Callee<NoBody, NoReceiver, (), (), Observes>;

#[derive(Default)]
pub struct NoBody;

/// Stands in for the companion of a function that has none.
pub struct NoCompanion<Generics>(PhantomData<Generics>);

impl<Generics> NoCompanion<Generics> {
    #[inline]
    pub fn __callee() -> Missing {
        Missing::default()
    }
}

/// Whether `item`, the type name of a function, is `name` in the module or block that declares the type `Anchor`.
#[inline]
pub fn is_beside<Anchor>(anchor: &str, name: &str, item: &str) -> bool {
    let path = core::any::type_name::<Anchor>();
    let rest = path.get(..path.len() - anchor.len()).and_then(|module| item.strip_prefix(module));
    rest.and_then(|rest| rest.strip_prefix(name.strip_prefix("r#").unwrap_or(name)))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
}

/// A plain function can hide an imported one, whose companion is then still found under their name.
#[inline]
#[track_caller]
pub fn confirm(is_right: bool, name: &str) {
    assert!(
        is_right,
        "cotangent: the `{name}` that is called here has no derivative, and hides another that has; add `#[autodiff]` \
         to it, or rename it"
    );
}

#[cold]
#[track_caller]
pub fn plain_impl<T: ?Sized>(method: &str) -> ! {
    panic!(
        "cotangent: `{method}` is called with an active value on `{}`, whose `impl` has no derivative; add \
         `#[autodiff]` to that `impl`, which for a `dyn` must have no type parameter",
        core::any::type_name::<T>()
    )
}

impl NoBody {
    #[inline]
    pub fn is(&self, _item: &str) -> bool {
        true
    }

    /// A function that is used as a value, and stays plain.
    #[inline]
    pub fn lift<M, F>(self, _: M, function: F) -> (F, Inert) {
        (function, Inert)
    }

    #[allow(clippy::type_complexity)]
    pub fn run<M: Mode, A, R>(
        self,
        _: &mut Tape<M>,
        _: A,
        _: Skipped,
        _: Advice<M, impl Flags, impl Flag>,
    ) -> (R, Inert, fn(&mut Tape<M>, Inert) -> Skipped) {
        unreached()
    }
}

/// How a method takes `self`.
pub trait Receive: Default {
    type Borrows: Flag;
    type Lends: Flag;
    type Pins: Flag;
    /// The same, where method lookup had to dereference the receiver.
    type Deeper: Receive;
    /// The method that was `Found` on a `&mut`, unless it would borrow that mutably. Rustc tries its target first.
    type OnLent<Found, Otherwise>;
}

/// `&mut place`, or `&mut *place` if that is a `&mut`, so that what is borrowed from it can outlive the variable.
pub trait Lend {
    #[inline]
    fn __lend(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Lend for T {}

/// The type of a call that does not return. Borrow checking skips what follows one, so generated code can spell out
/// all three ways to pass a receiver, and have only the right one checked.
pub enum Never {}

impl Never {
    pub fn pass<T, U>(self, _: T) -> U {
        match self {}
    }
}

macro_rules! receivers {
    ($($(#[$doc:meta])* $Name:ident: $Borrows:ty, $Lends:ty, $Pins:ty, $Deeper:ty, $OnLent:ident, $way:literal $open:ident [$($closed:ident)*];)*) => {$(
        $(#[$doc])*
        pub struct $Name<T: ?Sized>(PhantomData<T>);

        impl<T: ?Sized> Default for $Name<T> {
            #[inline]
            fn default() -> Self {
                $Name(PhantomData)
            }
        }

        impl<T: ?Sized> Receive for $Name<T> {
            type Borrows = $Borrows;
            type Lends = $Lends;
            type Pins = $Pins;
            type Deeper = $Deeper;
            type OnLent<Found, Otherwise> = $OnLent;
        }

        impl<T: ?Sized> $Name<T> {
            /// 0 to move the receiver, 1 to lend it and 2 to share it.
            #[inline]
            pub fn way(&self) -> u8 {
                $way
            }

            #[inline]
            pub fn $open(&self) -> Self {
                Self::default()
            }

            $(pub fn $closed(&self) -> Never {
                unreached()
            })*
        }
    )*};
}

receivers! {
    /// `self`
    ByValue: No, No, No, ByCopy<T>, Found, 0 moving [lending sharing];
    /// `self`, copied from behind a pointer.
    ByCopy: Yes, No, No, Self, Found, 2 sharing [moving lending];
    /// `&mut self`
    ByMut: Yes, Yes, Yes, Self, Otherwise, 1 lending [moving sharing];
    /// `&self`
    ByRef: Yes, No, Yes, Self, Found, 2 sharing [moving lending];
    /// These two are for a trait object. A coercion would take a pointer to one for another object.
    ObjectByMut: Yes, Yes, Yes, Self, Otherwise, 1 lending [moving sharing];
    ObjectByRef: Yes, No, Yes, Self, Found, 2 sharing [moving lending];
    /// Whatever the plain method does.
    Ignored: Yes, No, No, Self, Found, 2 sharing [moving lending];
}

pub type NoReceiver = Ignored<()>;

impl<T> ByValue<T> {
    #[inline]
    pub fn pass(self, receiver: T) -> T {
        receiver
    }

    /// For a receiver that cannot be moved from its place.
    #[inline]
    pub fn in_place(&self) -> ByCopy<T> {
        Default::default()
    }
}

impl<T: Copy> ByCopy<T> {
    #[inline]
    pub fn pass(self, receiver: &T) -> T {
        *receiver
    }
}

impl<T: ?Sized> ByMut<T> {
    #[inline]
    pub fn pass(self, receiver: &mut T) -> &mut T {
        receiver
    }
}

impl<T: ?Sized> ByRef<T> {
    #[inline]
    pub fn pass(self, receiver: &T) -> &T {
        receiver
    }
}

impl NoReceiver {
    pub fn pass<T>(self, _: T) {}
}

macro_rules! in_place {
    ($($Name:ident),*) => {$(
        impl<T: ?Sized> $Name<T> {
            #[inline]
            pub fn in_place(&self) -> Self {
                Self::default()
            }
        }
    )*};
}

in_place!(ByCopy, ByMut, ByRef, ObjectByMut, ObjectByRef, Ignored);

/// The shadows of a callee that has no variant.
#[derive(Clone, Copy)]
pub struct Skipped;
