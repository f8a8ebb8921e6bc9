//! The shadow of a `VecDeque`.

use crate::__peeled;
use crate::rules::cells::{append, shift};
use crate::rules::define::prelude::*;
use crate::rules::vecs::{append_constants, close, open};
use crate::runtime::call::{Addressed, Collection, Finding, Locate};
use crate::runtime::shadow::{Visit, owner_of};
use alloc::collections::VecDeque;
use core::mem::offset_of;

/// A buffer that does not wrap around. Its first `head` cells are spare.
#[derive(Clone, Copy)]
pub struct Ring<S> {
    pub buffer: Buf<S>,
    pub head: usize,
}

impl<S: Shadow> Shadow for Ring<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = Ring { buffer: Buf::ZERO, head: 0 };
    const OWNS: bool = true;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.buffer.visit(&mut other.buffer, visitor);
        visitor.link(&mut self.head, &mut other.head);
    }
}

impl<S: Shadow> Collection for Ring<S> {}

__peeled!([S] Ring<S>);

impl<T: Shadowed> Shadowed for VecDeque<T> {
    type Shadow<M: Mode> = Ring<Of<T, M>>;
    owner_of!(T, |this| this.iter());
}

impl<T, S: ZeroOf<T>> ZeroOf<VecDeque<T>> for Ring<S> {
    fn zero_of<M: Mode>(tape: &mut Tape<M>, values: &VecDeque<T>) -> Self {
        let mut buffer = Buf::ZERO;
        append_constants(tape, Ptr::to(&mut buffer), values.iter());
        Ring { buffer, head: 0 }
    }
}

/// The way to a deque's shadow, which is null for a constant. Its methods record steps.
#[derive(Clone, Copy)]
pub struct Deque<S>(pub Ptr<Ring<S>>);

impl<S: Shadow> Deque<S> {
    pub fn buffer(self) -> Ptr<Buf<S>> {
        self.0.field(offset_of!(Ring<S>, buffer))
    }

    pub fn head(self) -> usize {
        self.0.get().map_or(0, |ring| ring.head)
    }

    fn set_head(self, head: usize) {
        self.0.update(|ring| ring.head = head);
    }

    pub fn items(self) -> Ptr<[S]> {
        let all = Follow::follow(self.buffer());
        all.part(self.head(), all.len() - self.head())
    }

    /// Moves the shadows to the start once half the buffer is spare, so that a queue does not grow for ever.
    pub fn compact<M: Mode>(self, tape: &mut Tape<M>) {
        if self.head() > 2 * self.items().len() + 8 {
            close(tape, self.buffer(), 0, self.head());
            self.set_head(0);
        }
    }

    pub fn push_back<M: Mode>(self, tape: &mut Tape<M>, held: Held<S>) {
        self.compact(tape);
        append(tape, self.buffer(), held);
    }

    /// Opens a cell at `index`, from the nearer end.
    pub fn open<M: Mode>(self, tape: &mut Tape<M>, index: usize) -> Ptr<S> {
        let len = self.items().len();
        if self.0.is_null() {
            return Ptr::NULL;
        }
        if 2 * index >= len {
            self.compact(tape);
            return open(tape, self.buffer(), self.head() + len, (self.head() + index, 1)).start();
        }
        if self.head() == 0 {
            open(tape, self.buffer(), len, (0, len));
            self.set_head(len);
        }
        self.set_head(self.head() - 1);
        shift(tape, self.items().part(1, index), self.items().part(0, index), false);
        self.items().at(index)
    }

    /// Closes `len` cells whose shadows have left, from the nearer end.
    pub fn close<M: Mode>(self, tape: &mut Tape<M>, start: usize, len: usize) {
        let items = self.items();
        if 2 * start + len >= items.len() {
            close(tape, self.buffer(), self.head() + start, len);
        } else {
            shift(tape, items.part(0, start), items.part(len, start), true);
            self.set_head(self.head() + len);
        }
    }

    pub fn remove<M: Mode>(self, tape: &mut Tape<M>, index: usize) -> Held<S> {
        let held = Held::read(tape, self.items().at(index));
        self.close(tape, index, 1);
        held
    }

    pub fn finder<T>(self, values: &VecDeque<T>) -> Finding<Halves<S>> {
        let ((front, back), items) = (values.as_slices(), self.items());
        Finding(Halves {
            front: Addressed::new(front, items.part(0, front.len())),
            back: Addressed::new(back, items.part(front.len(), back.len())),
            boundary: front.as_ptr().addr(),
        })
    }
}

/// Finds references into a deque by their address. Its back half lies below its front half.
#[derive(Clone, Copy)]
pub struct Halves<S> {
    front: Addressed<S>,
    back: Addressed<S>,
    boundary: usize,
}

impl<S: Shadow> Shadow for Halves<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = Halves { front: Shadow::ZERO, back: Shadow::ZERO, boundary: 0 };

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.link(self, other);
    }
}

impl<R: core::ops::Deref<Target: Sized>, S: Shadow> Locate<R> for Halves<S> {
    type Item = Ptr<S>;
    type Direct = Yes;

    #[inline]
    fn locate(self, item: &R) -> Ptr<S> {
        let half = if (&raw const **item).addr() >= self.boundary { self.front } else { self.back };
        half.locate(&&**item)
    }
}
