//! How shadows reach a closure or an iterator, whose signature has no room for them.
//!
//! The caller posts a letter and makes the plain call. A differentiated closure or iterator finds the letter, and
//! answers it. So it stays a real `Fn` or `Iterator`, and can be boxed, stored or passed wherever the plain one can.

use super::local::sweep_local;
use super::pocket::{Pocket, by_words};
use super::tape::Tape;
use core::any::{Any, TypeId};
use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;

/// A shadow whose type the receiver does not know.
pub trait Parcel: Any {
    /// False for a constant.
    fn is_live(&self) -> bool;
    /// Fills in a live shadow and the cell of its adjoint, in the types that the two ask for.
    fn unpack(&self, shadow: &mut dyn Any, cell: &mut dyn Any);
}

/// What was last left in a letter.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Blank,
    /// The answer of a constant, or one that has been collected.
    Spent,
    Answer,
    /// An active item on its way to a closure. If it is still there afterwards, the closure was a plain one.
    Offer,
}

/// A parcel beside its type, which LLVM can compare before it has resolved any call.
pub struct Labelled<'a> {
    label: TypeId,
    live: Option<NonNull<()>>,
    parcel: PhantomData<&'a ()>,
}

impl<'a> Labelled<'a> {
    #[inline]
    pub fn new<T: Parcel>(parcel: &'a T) -> Self {
        let live = parcel.is_live().then(|| NonNull::from(parcel).cast());
        Labelled { label: TypeId::of::<T>(), live, parcel: PhantomData }
    }

    /// The parcel, if it is a `T`. The inner option is empty for a constant of any type.
    #[inline]
    pub fn get<T: Parcel>(&self) -> Option<Option<&'a T>> {
        let Some(parcel) = self.live else { return Some(None) };
        // SAFETY: `new` was lent a `T` for this long.
        (self.label == TypeId::of::<T>()).then(|| Some(unsafe { parcel.cast().as_ref() }))
    }
}

/// Those of a call of a closure.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    /// It may leave out the last ones.
    pub labelled: &'a [Labelled<'a>],
    pub any: &'a dyn Fn(usize) -> &'a dyn Parcel,
}

/// What a caller has to say, and the room for an answer.
///
/// It is no trait object, so that a sender and a receiver which agree on a type need no indirect call.
#[repr(C)]
pub struct Letter<'a> {
    pub latest: Pocket,
    /// A draw has none: each stage of a chain is handed what the one before has left.
    pub arguments: Option<Arguments<'a>>,
    pub stage: Stage,
}

impl Letter<'_> {
    #[inline]
    pub fn leave(&mut self, parcel: impl Parcel + Copy, stage: Stage) {
        self.stage = Stage::Spent;
        if parcel.is_live() {
            self.latest.put(parcel);
            self.stage = stage;
        }
    }
}

/// The letter comes first, where a reader of any mode finds it, and then the mode.
#[repr(C)]
struct Envelope<'a, M> {
    letter: Letter<'a>,
    mode: TypeId,
    tape: &'a mut Tape<M>,
}

type Address = Option<NonNull<Envelope<'static, ()>>>;

sweep_local! {
    static POSTED: Cell<Address> = Cell::new(None);
}

/// Puts back what was posted before, also after a panic.
struct Restore(Address);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        POSTED.with(|posted| posted.set(self.0));
    }
}

/// Runs `call` with a letter in the mailbox, and then `finish` on that letter.
#[inline]
pub fn post<'a, M: 'static, R, Out>(
    tape: &'a mut Tape<M>,
    arguments: Option<Arguments<'a>>,
    call: impl FnOnce() -> R,
    finish: impl FnOnce(&mut Tape<M>, &mut Letter<'_>, R) -> Out,
) -> Out {
    let letter = Letter { arguments, stage: Stage::Blank, latest: Pocket::empty() };
    let mut envelope = Envelope { letter, mode: TypeId::of::<M>(), tape };
    let address = Some(NonNull::from(&mut envelope).cast());
    let restore = Restore(POSTED.with(|posted| posted.replace(address)));
    let result = call();
    drop(restore);
    finish(envelope.tape, &mut envelope.letter, result)
}

/// Lends the letter without emptying the mailbox, so `act` must not look there. A parcel's type tells its mode.
#[inline]
fn in_place<R>(act: impl FnOnce(&mut Letter<'_>) -> R) -> Option<R> {
    // SAFETY: as in `Taken::open`.
    POSTED.with(Cell::get).map(|envelope| act(unsafe { &mut (*envelope.as_ptr()).letter }))
}

/// Leaves a parcel in the letter, if there is one.
#[inline]
pub fn leave(parcel: impl Parcel + Copy, stage: Stage) {
    in_place(|letter| letter.leave(parcel, stage));
}

/// Takes the answer out of the letter, if there is one and it is a `T`.
#[inline]
pub fn collect<T: Parcel + Copy>() -> Option<T> {
    in_place(|letter| {
        let answer = if letter.stage == Stage::Answer { letter.latest.get().map(by_words) } else { None }?;
        letter.stage = Stage::Spent;
        Some(answer)
    })?
}

/// The letter that was in the mailbox, if there was one. The mailbox is empty until this is dropped, which must be
/// before the call that took it returns.
pub struct Taken<M>(Restore, PhantomData<M>);

impl<M: 'static> Taken<M> {
    #[inline]
    pub fn from_mailbox() -> Self {
        let restore = Restore(POSTED.with(Cell::take));
        // SAFETY: the envelope is there for as long as it is posted.
        let is_of_this_mode =
            restore.0.is_none_or(|envelope| unsafe { (*envelope.as_ptr()).mode } == TypeId::of::<M>());
        assert!(is_of_this_mode, "cotangent: a closure or an iterator was used outside its own derivative");
        Taken(restore, PhantomData)
    }

    #[inline]
    pub fn open(&mut self) -> Option<(&mut Tape<M>, &mut Letter<'_>)> {
        // SAFETY: `post` is still running, holds an envelope of this mode at this address, and does not use it. Nor can
        // anything else while the mailbox is empty.
        let envelope = unsafe { self.0.0?.cast::<Envelope<'_, M>>().as_mut() };
        Some((envelope.tape, &mut envelope.letter))
    }
}

/// Runs `respond` on the letter in the mailbox, if there is one.
#[inline]
pub fn answer<M: 'static, R>(respond: impl FnOnce(Option<(&mut Tape<M>, &mut Letter<'_>)>) -> R) -> R {
    respond(Taken::from_mailbox().open())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn posting<R>(call: impl FnOnce() -> R) -> R {
        post(&mut Tape::<()>::default(), None, call, |_, _, result| result)
    }

    fn has_letter() -> bool {
        answer::<(), _>(|letter| letter.is_some())
    }

    #[test]
    fn a_letter_is_hidden_from_what_its_reader_calls() {
        let seen = posting(|| (answer::<(), _>(|_| has_letter()), has_letter()));
        assert_eq!((seen, has_letter()), ((false, true), false));
    }

    #[test]
    fn a_panic_leaves_no_letter_behind() {
        assert!(std::panic::catch_unwind(|| posting(|| panic!())).is_err());
        assert!(!has_letter());
    }
}
