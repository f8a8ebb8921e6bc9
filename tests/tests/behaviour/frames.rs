//! The stacks that tapes are kept in.

use cotangent::__private::Frames;
use cotangent::release_memory;
use std::rc::Rc;

#[test]
fn blocks_freed_out_of_order_keep_their_neighbours() {
    let mut stacks: Vec<Frames<usize>> = (0..5).map(|_| Frames::default()).collect();
    for i in 0..100_000 {
        stacks[i % 5].push(i);
    }
    stacks.remove(1);
    release_memory();
    let _filler = Frames::copy_of(&[usize::MAX; 50_000]);
    for (stack, first) in stacks.iter().zip([0, 2, 3, 4]) {
        assert!(stack.as_slice().iter().copied().eq((first..100_000).step_by(5)));
    }
}

#[test]
fn elements_are_dropped_once() {
    let shared = Rc::new(());
    let mut frames = Frames::default();
    (0..100).for_each(|_| frames.push(Rc::clone(&shared)));
    drop(frames.pop());
    assert_eq!(Rc::strong_count(&shared), 100);
    drop(frames);
    assert_eq!(Rc::strong_count(&shared), 1);
}
