//! Truth values in the type system, for the questions that the macro leaves to rustc.

/// [`Yes`] or [`No`].
pub trait Flag: Copy + Default + 'static {
    const SET: bool;
    type Or<F: Flag>: Flag;
    type And<F: Flag>: Flag;
    type Opposite: Flag;
    /// A `T` if the flag is set, and otherwise nothing, of zero size.
    type If<T: Copy>: Copy;
    /// The same for a type that is not `Copy`.
    type Hold<T>;

    /// The opposite of `If`.
    type Unless<T: Copy>: Copy;

    fn unless<T: Copy>(value: T) -> Self::Unless<T>;
    fn otherwise<T: Copy>(value: Self::Unless<T>) -> Option<T>;
    fn peek<T>(held: &Self::Hold<T>) -> Option<&T>;
    fn hold<T>(value: Option<T>) -> Self::Hold<T>;
    fn release<T>(held: Self::Hold<T>) -> Option<T>;
    fn wrap<T: Copy>(make: impl FnOnce() -> T) -> Self::If<T>;
    fn unwrap<T: Copy>(value: Self::If<T>) -> Option<T>;

    /// Runs `make` if the flag is set. If not, `make` is never compiled.
    #[inline]
    fn then<T>(_make: impl FnOnce() -> Option<T>) -> Option<T> {
        None
    }
}

#[derive(Clone, Copy, Default)]
pub struct Yes;

#[derive(Clone, Copy, Default)]
pub struct No;

pub type Or<A, B> = <A as Flag>::Or<B>;
pub type And<A, B> = <A as Flag>::And<B>;

/// A value that a flag of [`No`] leaves out. As a shadow, it is that of a constant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inert;

impl Flag for Yes {
    const SET: bool = true;
    type Or<F: Flag> = Yes;
    type And<F: Flag> = F;
    type Opposite = No;
    type If<T: Copy> = T;
    type Hold<T> = T;
    type Unless<T: Copy> = Inert;

    #[inline]
    fn unless<T: Copy>(_: T) -> Inert {
        Inert
    }

    #[inline]
    fn otherwise<T: Copy>(_: Inert) -> Option<T> {
        None
    }

    #[inline]
    fn peek<T>(held: &T) -> Option<&T> {
        Some(held)
    }

    #[inline]
    fn then<T>(make: impl FnOnce() -> Option<T>) -> Option<T> {
        make()
    }

    #[inline]
    fn hold<T>(value: Option<T>) -> T {
        value.expect("a set flag holds a value")
    }

    #[inline]
    fn release<T>(held: T) -> Option<T> {
        Some(held)
    }

    #[inline]
    fn wrap<T: Copy>(make: impl FnOnce() -> T) -> T {
        make()
    }

    #[inline]
    fn unwrap<T: Copy>(value: T) -> Option<T> {
        Some(value)
    }
}

impl Flag for No {
    const SET: bool = false;
    type Or<F: Flag> = F;
    type And<F: Flag> = No;
    type Opposite = Yes;
    type If<T: Copy> = Inert;
    type Hold<T> = Inert;
    type Unless<T: Copy> = T;

    #[inline]
    fn unless<T: Copy>(value: T) -> T {
        value
    }

    #[inline]
    fn otherwise<T: Copy>(value: T) -> Option<T> {
        Some(value)
    }

    #[inline]
    fn peek<T>(_: &Inert) -> Option<&T> {
        None
    }

    #[inline]
    fn hold<T>(_: Option<T>) -> Inert {
        Inert
    }

    #[inline]
    fn release<T>(_: Inert) -> Option<T> {
        None
    }

    #[inline]
    fn wrap<T: Copy>(_: impl FnOnce() -> T) -> Inert {
        Inert
    }

    #[inline]
    fn unwrap<T: Copy>(_: Inert) -> Option<T> {
        None
    }
}

/// A flag whose type a later [`same`](super::witness::same) settles.
#[inline]
pub fn flag<F: Flag>() -> F {
    F::default()
}

#[inline]
pub fn is_set<F: Flag>(_: F) -> bool {
    F::SET
}

#[inline]
pub fn or<A: Flag, B: Flag>(_: A, _: B) -> Or<A, B> {
    flag()
}

#[inline]
pub fn and<A: Flag, B: Flag>(_: A, _: B) -> And<A, B> {
    flag()
}

#[inline]
pub fn not<F: Flag>(_: F) -> F::Opposite {
    flag()
}

#[inline]
pub fn unless<F: Flag, T: Copy>(_: F, value: T) -> F::Unless<T> {
    F::unless(value)
}

/// A list of flags, as nested pairs. It goes on with [`No`] for ever once it reaches `()`.
pub trait Flags: Copy + Default + 'static {
    type Head: Flag;
    type Tail: Flags;
    type Any: Flag;
    /// Where this lists the stable arguments of a call, those that are constants.
    type Idle: Flags;
}

impl Flags for () {
    type Head = No;
    type Tail = ();
    type Any = No;
    type Idle = ();
}

/// The list that is all [`Yes`].
impl Flags for Yes {
    type Head = Yes;
    type Tail = Yes;
    type Any = Yes;
    type Idle = ();
}

impl<F: Flag, Rest: Flags> Flags for (F, Rest) {
    type Head = F;
    type Tail = Rest;
    type Any = Or<F, Rest::Any>;
    type Idle = ();
}

#[derive(Clone, Copy, Default)]
pub struct WithIdle<List, Idle>(pub List, pub Idle);

impl<List: Flags, Idle: Flags> Flags for WithIdle<List, Idle> {
    type Head = List::Head;
    type Tail = List::Tail;
    type Any = List::Any;
    type Idle = Idle;
}

#[inline]
pub fn head<L: Flags>(_: L) -> L::Head {
    flag()
}

#[inline]
pub fn tail<L: Flags>(_: L) -> L::Tail {
    Default::default()
}
