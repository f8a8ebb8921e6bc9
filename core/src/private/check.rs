//! One evaluation for `check!`. Each argument has a role, which wraps it for the call and records it.

use super::{AddScaled, Batch, Differentiable, No, Region, Slot, Space, Yes};
use crate::{Active, Const, Duplicated};
use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::Any;

pub use crate::check::check;

/// A float of either width.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    pub value: f64,
    pub epsilon: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    Forward,
    Reverse,
    /// Reverse mode on the tangent along one input.
    Second,
}

/// An argument or the result, as a range of the flattened inputs or outputs.
#[derive(Clone)]
pub(crate) struct Part {
    /// `None` for the result.
    pub name: Option<&'static str>,
    pub len: usize,
    pub by_value: bool,
}

#[derive(Default)]
pub(crate) struct Floats {
    pub parts: Vec<Part>,
    pub floats: Vec<Float>,
}

impl Floats {
    /// Returns the position of the value's first float.
    fn push<T: Differentiable + ?Sized>(&mut self, name: Option<&'static str>, by_value: bool, value: &T) -> usize {
        let start = self.floats.len();
        value.ad_floats(&mut self.floats);
        self.parts.push(Part { name, len: self.floats.len() - start, by_value });
        start
    }
}

/// What to evaluate, and what came of it.
pub struct Run {
    pub mode: Mode,
    /// The input to move in a plain or a reverse run, or to give a unit tangent in any other.
    pub(crate) input: Option<usize>,
    pub(crate) step: f64,
    /// The output to seed in a reverse run: its part's name, and its position in the part.
    pub(crate) output: Option<(Option<&'static str>, usize)>,
    /// The zero tangent of the result.
    pub(crate) shape: Option<Rc<dyn Any>>,
    pub(crate) inputs: Floats,
    /// The result, then each `&mut` argument.
    pub(crate) outputs: Floats,
    /// The tangents of the outputs, or the shadows of the reference arguments.
    pub(crate) derivatives: Vec<f64>,
    /// The gradients of the by-value arguments.
    pub(crate) gradients: Vec<f64>,
}

fn flatten(tangent: &mut impl Space, out: &mut Vec<f64>) {
    tangent.ad_visit(&mut |float| out.push(*float));
}

/// `zero` with a one at `position`, if it has one.
fn unit<D: Space>(mut zero: D, position: Option<usize>) -> D {
    let mut positions = 0..;
    zero.ad_visit(&mut |float| *float = f64::from(u8::from(positions.next() == position)));
    zero
}

/// The tangent with a one at `position`, which then counts from the next argument.
pub fn along<T: Differentiable + ?Sized>(value: &T, position: &mut isize) -> Batch<T::Tangent, 1> {
    let mut tangent = value.zero_tangent();
    tangent.ad_visit(&mut |float| {
        *float = f64::from(*position == 0);
        *position -= 1;
    });
    Batch([tangent])
}

/// A buffer's slot, emptied, and the seed that it held.
pub fn moved_out<R: Region + ?Sized>(mut slot: Slot<'_, R>) -> (Slot<'_, R>, R::Owned) {
    let Slot::Exact(shadow) = &mut slot else { return (slot, R::blank()) };
    let seed = shadow.copy();
    shadow.clear();
    (slot, seed)
}

impl Run {
    pub(crate) fn new(mode: Mode) -> Self {
        let (inputs, outputs, derivatives, gradients) = Default::default();
        Self { mode, input: None, step: 0.0, output: None, shape: None, inputs, outputs, derivatives, gradients }
    }

    fn seeded(&self, name: Option<&str>) -> Option<usize> {
        self.output.filter(|output| output.0 == name).map(|output| output.1)
    }

    /// Records an argument, moves it if it is the chosen one, and returns its tangent or shadow.
    fn enter<T: AddScaled + ?Sized>(&mut self, name: &'static str, by_value: bool, value: &mut T) -> T::Tangent {
        let start = self.inputs.push(Some(name), by_value, value);
        let chosen = self.input.and_then(|input| input.checked_sub(start));
        let tangent = unit(value.zero_tangent(), chosen);
        if matches!(self.mode, Mode::Plain | Mode::Reverse) && !tangent.ad_is_zero() {
            value.add_scaled(&tangent, self.step);
            self.inputs.floats.truncate(start);
            value.ad_floats(&mut self.inputs.floats);
        }
        if self.mode == Mode::Forward { tangent } else { unit(tangent, self.seeded(Some(name))) }
    }

    /// The position of the input that a second run takes the tangent along.
    pub fn direction(&self) -> isize {
        self.input.map_or(-1, usize::cast_signed)
    }

    fn hold<'a, T: Copyable + ?Sized>(
        &mut self,
        name: &'static str,
        held: &'a mut Held<T>,
        value: &T,
    ) -> (&'a mut T, &'a mut T::Tangent) {
        let mut copy = value.ad_copy();
        let tangent = self.enter::<T>(name, false, &mut copy);
        let (copy, tangent) = held.insert((copy, tangent));
        (copy, tangent)
    }

    /// The seed of the result.
    pub fn seed<D: Space>(&self) -> D {
        let zero = self.shape.as_ref().and_then(|shape| shape.downcast_ref::<D>());
        unit(zero.expect("every mode returns the plain function's type").clone(), self.seeded(None))
    }

    pub fn plain<R: Differentiable>(&mut self, value: R) {
        self.outputs.push(None, true, &value);
        self.shape = Some(Rc::new(value.zero_tangent()));
    }

    pub fn forward<R: Differentiable>(&mut self, (value, mut tangent): (R, R::Tangent)) {
        self.outputs.push(None, true, &value);
        flatten(&mut tangent, &mut self.derivatives);
    }

    pub fn reverse<R: Differentiable, G: Space>(&mut self, (value, mut gradients): (R, G)) {
        self.outputs.push(None, true, &value);
        flatten(&mut gradients, &mut self.gradients);
    }
}

/// What a reference argument must point to.
#[diagnostic::on_unimplemented(
    message = "`check!` cannot move a copy of `{Self}`",
    note = "a Duplicated argument must be `Clone`, and own its differentiable fields"
)]
pub trait Copyable: AddScaled {
    fn ad_copy(&self) -> Box<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: AddScaled + Clone> Copyable for T {
    fn ad_copy(&self) -> Box<T> {
        Box::new(self.clone())
    }
}

#[diagnostic::do_not_recommend]
impl<T: AddScaled + Clone> Copyable for [T] {
    fn ad_copy(&self) -> Box<[T]> {
        self.into()
    }
}

/// The copy of a reference argument that a run uses, and its tangent or shadow.
type Held<T> = Option<(Box<T>, <T as Differentiable>::Tangent)>;

/// The role of a Const argument.
#[derive(Clone, Copy)]
pub struct Fixed(pub &'static str);

impl Fixed {
    pub fn plain<T>(self, _: &mut Run, _: &mut Option<()>, value: T) -> T {
        value
    }

    pub fn forward<T>(self, _: &mut Run, _: &mut Option<()>, value: T) -> Const<T> {
        Const(value)
    }

    pub fn reverse<T>(self, _: &mut Run, _: &mut Option<()>, value: T) -> Const<T> {
        Const(value)
    }

    pub fn leave(self, _: &mut Run, _: Option<()>) {}
}

/// The role of an Active argument.
#[derive(Clone, Copy)]
pub struct Moved(pub &'static str);

impl Moved {
    pub fn plain<T: AddScaled>(self, run: &mut Run, _: &mut Option<()>, mut value: T) -> T {
        run.enter(self.0, true, &mut value);
        value
    }

    pub fn forward<T: AddScaled>(self, run: &mut Run, _: &mut Option<()>, mut value: T) -> Duplicated<T, T::Tangent> {
        let tangent = run.enter(self.0, true, &mut value);
        Duplicated(value, tangent)
    }

    pub fn reverse<T: AddScaled>(self, run: &mut Run, held: &mut Option<()>, value: T) -> Active<T> {
        Active(self.plain(run, held, value))
    }

    pub fn leave(self, _: &mut Run, _: Option<()>) {}
}

macro_rules! reference_roles {
    ($($(#[$doc:meta])* $role:ident, $is_output:literal, $($mutable:ident)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $role(pub &'static str);

        impl $role {
            pub fn plain<'a, T: Copyable + ?Sized>(
                self, run: &mut Run, held: &'a mut Held<T>, value: &$($mutable)? T,
            ) -> &'a $($mutable)? T {
                run.hold(self.0, held, value).0
            }

            pub fn forward<'a, T: Copyable + ?Sized>(
                self, run: &mut Run, held: &'a mut Held<T>, value: &$($mutable)? T,
            ) -> Duplicated<&'a $($mutable)? T, &'a $($mutable)? T::Tangent> {
                let (value, tangent) = run.hold(self.0, held, value);
                Duplicated(value, tangent)
            }

            pub fn reverse<'a, T: Copyable + ?Sized>(
                self, run: &mut Run, held: &'a mut Held<T>, value: &$($mutable)? T,
            ) -> Duplicated<&'a $($mutable)? T, &'a mut T::Tangent> {
                let (value, shadow) = run.hold(self.0, held, value);
                Duplicated(value, shadow)
            }

            pub fn leave<T: Copyable + ?Sized>(self, run: &mut Run, held: Held<T>) {
                let Some((value, mut shadow)) = held else { return };
                if $is_output {
                    run.outputs.push(Some(self.0), false, &*value);
                }
                if $is_output || matches!(run.mode, Mode::Reverse | Mode::Second) {
                    flatten(&mut shadow, &mut run.derivatives);
                }
            }
        }
    )*};
}

reference_roles! {
    /// The role of a Duplicated `&` argument.
    Shared, false, ;
    /// The role of a Duplicated `&mut` argument.
    Lent, true, mut;
}

/// Whether a mode is checked. One that is not is never instantiated, so it need not exist.
pub trait Wanted: Copy {
    fn ad_run(self, run: impl FnOnce());
}

impl Wanted for Yes {
    fn ad_run(self, run: impl FnOnce()) {
        run();
    }
}

impl Wanted for No {
    fn ad_run(self, _: impl FnOnce()) {}
}

#[doc(hidden)]
#[macro_export]
macro_rules! __check {
    // Each step of the recursion makes two fresh names.
    ($function:tt $modes:tt [$($done:tt)*] $next:expr, $($rest:tt)*) => {
        $crate::__check!($function $modes [$($done)* (role held $next)] $($rest)*)
    };
    ([$($function:tt)*] [$forward:expr, $reverse:expr] [$(($role:ident $held:ident $argument:expr))*]) => {{
        let ($($role,)*) = ($($function)* {}).__roles();
        $crate::__private::check::check(&mut |run| {
            match run.mode {
                $crate::__private::check::Mode::Plain => {
                    $(let mut $held = $crate::__private::None;)*
                    let outcome = $($function)*($($role.plain(run, &mut $held, $argument)),*);
                    run.plain(outcome);
                    $($role.leave(run, $held);)*
                }
                $crate::__private::check::Mode::Forward => $crate::__private::check::Wanted::ad_run($forward, || {
                    $(let mut $held = $crate::__private::None;)*
                    let outcome = $($function)*::forward($($role.forward(run, &mut $held, $argument)),*);
                    run.forward(outcome);
                    $($role.leave(run, $held);)*
                }),
                $crate::__private::check::Mode::Reverse => $crate::__private::check::Wanted::ad_run($reverse, || {
                    $(let mut $held = $crate::__private::None;)*
                    let outcome = $($function)*::reverse($($role.reverse(run, &mut $held, $argument),)* run.seed());
                    run.reverse(outcome);
                    $($role.leave(run, $held);)*
                }),
                $crate::__private::check::Mode::Second => {
                    #[allow(dead_code, clippy::too_many_arguments)]
                    trait FirstOrder {
                        fn __checked_second($($role: impl Sized,)* (): (), _: isize) -> ((), ()) {
                            $(drop($role);)*
                            ((), ())
                        }
                    }
                    impl<T> FirstOrder for T {}
                    let wanted = $crate::__private::and($reverse, ($($function)* {}).__has_second());
                    $crate::__private::check::Wanted::ad_run(wanted, || {
                        $(let mut $held = $crate::__private::None;)*
                        let outcome = $($function)*::__checked_second(
                            $($role.reverse(run, &mut $held, $argument),)* run.seed(), run.direction()
                        );
                        run.reverse(outcome);
                        $($role.leave(run, $held);)*
                    });
                }
            }
        })
    }};
}
