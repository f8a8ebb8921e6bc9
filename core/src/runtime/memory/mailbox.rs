//! How shadows reach a closure or an iterator, whose signature has no room for them.
//!
//! The caller posts a letter and makes the plain call. A differentiated closure or iterator finds the letter, and
//! answers it. So it stays a real `Fn` or `Iterator`, and can be boxed, stored or passed wherever the plain one can.

use super::local::sweep_local;
use super::pocket::Pocket;
use super::tape::Tape;
use core::any::{Any, TypeId};
use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;

/// What a caller has to say, and the room for an answer.
pub trait Letter {
    fn argument(&self, index: usize) -> &dyn Parcel;
    fn reply(&mut self, result: &dyn Parcel);
}

/// A shadow whose type the receiver does not know.
pub trait Parcel: 'static {
    /// Fills in the shadow and the cell of its adjoint, in the types that the two ask for. False for a constant.
    fn unpack(&self, shadow: &mut dyn Any, cell: &mut dyn Any) -> bool;
    fn copy_to(&self, pocket: &mut Pocket<dyn Parcel>);

    /// Whether it is an active argument, rather than an answer.
    fn is_offer(&self) -> bool {
        false
    }
}

struct Envelope<'a, M> {
    tape: &'a mut Tape<M>,
    letter: &'a mut dyn Letter,
}

type Address = Option<(TypeId, NonNull<()>)>;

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

/// Runs `call` with `letter` in the mailbox.
#[inline]
pub fn post<M: 'static, R>(tape: &mut Tape<M>, letter: &mut dyn Letter, call: impl FnOnce() -> R) -> R {
    let mut envelope = Envelope { tape, letter };
    let address = Some((TypeId::of::<M>(), NonNull::from(&mut envelope).cast()));
    let _restore = Restore(POSTED.with(|posted| posted.replace(address)));
    call()
}

/// The letter that was in the mailbox, if there was one. The mailbox is empty until this is dropped, which must be
/// before the call that took it returns.
pub struct Taken<M>(Restore, PhantomData<M>);

impl<M: 'static> Taken<M> {
    #[inline]
    pub fn from_mailbox() -> Self {
        let restore = Restore(POSTED.with(Cell::take));
        let is_of_this_mode = restore.0.is_none_or(|(mode, _)| mode == TypeId::of::<M>());
        assert!(is_of_this_mode, "cotangent: a closure or an iterator was used outside its own derivative");
        Taken(restore, PhantomData)
    }

    #[inline]
    pub fn open(&mut self) -> Option<(&mut Tape<M>, &mut dyn Letter)> {
        // SAFETY: `post` is still running, holds an envelope of this mode at this address, and does not use it. Nor can
        // anything else while the mailbox is empty.
        let envelope = unsafe { self.0.0?.1.cast::<Envelope<'_, M>>().as_mut() };
        Some((envelope.tape, envelope.letter))
    }
}

/// Runs `respond` on the letter in the mailbox, if there is one.
#[inline]
pub fn answer<M: 'static, R>(respond: impl FnOnce(Option<(&mut Tape<M>, &mut dyn Letter)>) -> R) -> R {
    respond(Taken::from_mailbox().open())
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Blank;

    impl Letter for Blank {
        fn argument(&self, _: usize) -> &dyn Parcel {
            unreachable!()
        }

        fn reply(&mut self, _: &dyn Parcel) {}
    }

    fn has_letter() -> bool {
        answer::<(), _>(|letter| letter.is_some())
    }

    #[test]
    fn a_letter_is_hidden_from_what_its_reader_calls() {
        let seen = post(&mut Tape::<()>::default(), &mut Blank, || (answer::<(), _>(|_| has_letter()), has_letter()));
        assert_eq!((seen, has_letter()), ((false, true), false));
    }

    #[test]
    fn a_panic_leaves_no_letter_behind() {
        assert!(std::panic::catch_unwind(|| post(&mut Tape::<()>::default(), &mut Blank, || panic!())).is_err());
        assert!(!has_letter());
    }
}
