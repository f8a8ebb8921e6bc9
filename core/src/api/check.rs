//! `check!`, and one evaluation for it.

use super::arguments::{Argument, Arguments};
use super::matrices::{inputs, outputs};
use super::repeat::Repeatable;
use super::roles::{Fixed, Kind, Lent, Pass, Role, Shared, Value};
use super::variant::{Variant, try_invoke};
use crate::numerics::differences::{Float, Floats, Part, Run, Trial};
use crate::runtime::flag::{And, Flag};
use crate::runtime::memory::{Ptr, Running, Tape, relabel};
use crate::runtime::mode::{Forward, Mode, Reverse, Second};
use crate::runtime::shadow::{Real, Shadow, accumulate, alias, take};
use crate::tangent::flat::Names;
use crate::tangent::transfer::{Adjoint, AdjointLane, Channel, Lane, Nudge, each_run, each_value};
use crate::tangent::walk::Side;
use crate::tangent::{Differentiable, Target};
use core::cell::RefCell;

/// Compares a function's derivatives with central finite differences at one point, and the value
/// that each mode computes with the plain function's. Returns `Result<(), CheckError>`.
///
/// `check!(f(args…))` checks every mode that `f` has, and `check!(f(args…), forward)` or
/// `check!(f(args…), reverse)` only one. Each float of the result and of each `&mut` argument is
/// checked against each float of each argument that is not Const. With `order = 2`, reverse mode also
/// has its second derivatives compared with finite differences of its gradients.
///
/// The argument expressions are evaluated many times, so write `v.clone()` for a variable that would
/// be moved. Duplicated arguments are cloned, so yours are left as they are.
///
/// The relative tolerance is 1e-6 (2e-3 if an `f32` is involved), plus the estimated error of the
/// differences, and the values must agree but for rounding. `rtol = 1e-4` sets the tolerance of both, as an
/// adaptive solver needs. Beside a kink, the differences of one side count. At a jump they prove nothing.
///
/// ```
/// use cotangent::{check, prelude::*};
///
/// #[autodiff]
/// fn norm(x: &[f64], scale: f64) -> f64 {
///     scale * x.iter().map(|v| v * v).sum::<f64>().sqrt()
/// }
///
/// check!(norm(&[3.0, 4.0], 2.0))?;
/// check!(norm(&[3.0, 4.0], 2.0), reverse, rtol = 1e-8)?;
/// # Ok::<(), cotangent::CheckError>(())
/// ```
#[macro_export]
macro_rules! check {
    ($($f:ident)::+ ($($argument:expr),* $(,)?) $(, $($options:tt)*)?) => {
        $crate::check!(@options [Yes Yes] [::core::option::Option::None] [[$($f)::+] $($argument,)*] $($($options)*)?)
    };
    (@options [Yes Yes] $rtol:tt $call:tt forward $(, $($rest:tt)*)?) => {
        $crate::check!(@options [Yes No] $rtol $call $($($rest)*)?)
    };
    (@options [Yes Yes] $rtol:tt $call:tt reverse $(, $($rest:tt)*)?) => {
        $crate::check!(@options [No Yes] $rtol $call $($($rest)*)?)
    };
    (@options $modes:tt $default:tt $call:tt rtol = $rtol:expr $(, $($rest:tt)*)?) => {
        $crate::check!(@options $modes [::core::option::Option::Some($rtol)] $call $($($rest)*)?)
    };
    (@options [$forward:ident $reverse:ident] [$rtol:expr] [[$($f:tt)*] $($argument:expr,)*]) => {
        $crate::__private::check($rtol, &mut |run| {
            $($f)*::__check($($argument,)* $($f)*, run, ($crate::__private::$forward, $crate::__private::$reverse))
        })
    };
    ($($other:tt)*) => {
        ::core::compile_error!(
            "`check!` takes a call of an #[autodiff] function without a turbofish, then perhaps a mode and a tolerance; \
             write `check!(f(x))`, `check!(f(x), forward)` or `check!(f(x), reverse, rtol = 1e-6)`"
        )
    };
}

/// Whether forward mode is checked, and whether reverse mode is. One that is not is never compiled.
pub trait Modes {
    type Forward: Flag;
    type Reverse: Flag;
}

impl<F: Flag, R: Flag> Modes for (F, R) {
    type Forward = F;
    type Reverse = R;
}

/// A role whose argument can be replaced by a nudged copy, which lives as long as `store`.
pub trait Copied<A> {
    fn copy(_value: &mut A, _store: &mut Tape<()>, _nudge: &mut Nudge) {}
}

impl<A, P: Pass<A>> Copied<A> for Fixed<P> {}

impl<A: Differentiable> Copied<A> for Value {
    fn copy(value: &mut A, _: &mut Tape<()>, nudge: &mut Nudge) {
        A::ad_walk(Side::Write(value), Side::Absent, Ptr::NULL, nudge);
    }
}

macro_rules! references {
    ($($Role:ident [$($mut:tt)?]),*) => {$(
        impl<'a, T: Target + Repeatable + ?Sized> Copied<&'a $($mut)? T> for $Role {
            fn copy(value: &mut &'a $($mut)? T, store: &mut Tape<()>, nudge: &mut Nudge) {
                let kept = store.keep(T::saved(value));
                store.find(kept).update(|copy| {
                    T::ad_walk(Side::Write(&mut **copy), Side::Absent, Ptr::NULL, nudge);
                    *value = relabel::<&$($mut)? T, _>(copy);
                });
            }
        }
    )*};
}

references!(Shared [], Lent [mut]);

pub trait Copies: Arguments {
    fn copy(&mut self, _store: &mut Tape<()>, _nudge: &mut Nudge) {}
}

impl Copies for () {}

impl<K: Role<A> + Copied<A>, A, Rest: Copies> Copies for (Argument<K, A>, Rest) {
    fn copy(&mut self, store: &mut Tape<()>, nudge: &mut Nudge) {
        self.0.0.iter_mut().for_each(|value| K::copy(value, store, nudge));
        self.1.copy(store, nudge);
    }
}

/// Lists the floats of the result, if there is one yet, and of the arguments that go with it.
fn floats<L: Arguments, R: Differentiable>(
    names: &'static [&'static str],
    list: &L,
    result: Option<&R>,
    with_paths: bool,
) -> Floats {
    let all = RefCell::new(Floats::default());
    let walker = &mut each_value(|value, epsilon| all.borrow_mut().push(Float { value, epsilon }));
    if let Some(result) = result {
        all.borrow_mut().parts.push(Part { name: None, len: 0 });
        R::ad_walk(Side::Read(result), Side::Absent, Ptr::NULL, walker);
    }
    let is_listed = |kind: Kind| result.is_none() || kind == Kind::Lent;
    list.walk::<_, 1>((&mut Default::default(), 0), Ptr::NULL, walker, |_, parameter| {
        let part = is_listed(parameter.kind).then(|| Part { name: Some(parameter.name(names)), len: 0 });
        all.borrow_mut().parts.extend(part);
        is_listed(parameter.kind)
    });
    let (mut all, mut paths) = (all.take(), Names::default());
    if with_paths {
        result.into_iter().for_each(|result| R::ad_walk(Side::Read(result), Side::Absent, Ptr::NULL, &mut paths));
        list.walk::<_, 1>((&mut Default::default(), 0), Ptr::NULL, &mut paths, |_, it| is_listed(it.kind));
        all.paths = paths.found;
    }
    all
}

/// Puts a one into the cell at `position`, which then counts from the next run.
fn put_one<M: Mode>(run: Ptr<[Real<M>]>, position: &mut Option<usize>, channel: impl Channel<M>) {
    if let Some(position) = position.filter(|&position| position < run.len()) {
        run.at(position).update(|cell| channel.put(cell, 1.0));
    }
    *position = position.and_then(|position| position.checked_sub(run.len()));
}

fn read<M: Mode>(run: Ptr<[Real<M>]>, channel: impl Channel<M>) -> impl Iterator<Item = f64> {
    (0..run.len()).map(move |index| run.at(index).get().map_or(0.0, |cell| channel.get(cell) + 0.0))
}

/// Runs a variant, if the function has it. `direct` gives the inputs their tangents.
fn derive<M: Mode, L: Arguments, R: Differentiable>(
    function: &impl Variant<M>,
    list: &mut L,
    run: &mut Run,
    mut direct: impl FnMut(Ptr<[Real<M>]>, &mut Option<usize>),
    channel: impl Channel<M>,
) -> Option<R> {
    let _running = Running::start();
    let (mut tape, mut shadows, mut input, mut output) = (Tape::default(), Shadow::ZERO, run.input, run.output);
    let shadows = Ptr::to(&mut shadows);
    let cells = inputs(&mut tape, list, shadows, |_| true);
    cells.runs().for_each(|cells| direct(cells, &mut input));
    let (value, mut shadow, back) = try_invoke(function, &mut tape, list.pass(), alias(shadows), L::Stable::default())?;
    let (result, buffers) = ((&value, Ptr::to(&mut shadow)), (&*list, shadows));
    if M::REVERSE {
        outputs(result, buffers, each_run(|cells| put_one(cells, &mut output, Adjoint)));
        accumulate(shadows, back(&mut tape, take(&mut shadow)));
        run.derivatives.extend(cells.runs().flat_map(|cells| read(cells, channel)));
    } else {
        outputs(result, buffers, each_run(|cells| run.derivatives.extend(read(cells, channel))));
    }
    Some(value)
}

pub fn evaluate<Wanted: Modes, Curved: Flag, F, L: Copies, R: Differentiable>(
    function: &F,
    list: L,
    plain: impl FnOnce(L::Values) -> R,
    run: &mut Run,
) where
    F: Variant<Forward> + Variant<Reverse> + Variant<Second>,
{
    let (mut store, names) = (Tape::default(), <F as Variant<Forward>>::NAMES);
    let mut list = list;
    let moved = run.input.filter(|_| matches!(run.trial, Trial::Plain | Trial::Reverse));
    list.copy(&mut store, &mut Nudge(moved, run.step));
    run.inputs = floats::<L, R>(names, &list, None, run.with_paths);
    let value = match run.trial {
        Trial::Plain => Some(plain(list.pass())),
        Trial::Forward => Wanted::Forward::then(|| {
            derive::<Forward, L, R>(function, &mut list, run, |cells, input| put_one(cells, input, Lane(0)), Lane(0))
        }),
        Trial::Reverse => {
            Wanted::Reverse::then(|| derive::<Reverse, L, R>(function, &mut list, run, |_, _| {}, Adjoint))
        }
        Trial::Second => And::<Wanted::Reverse, Curved>::then(|| {
            derive::<Second, L, R>(
                function,
                &mut list,
                run,
                |cells, input| put_one(cells, input, Lane(0)),
                AdjointLane(0),
            )
        }),
    };
    if let Some(value) = value {
        run.outputs = floats(names, &list, Some(&value), run.with_paths);
    }
}
