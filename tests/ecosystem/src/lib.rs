//! Tests against the crates that the optional features serve.
//!
//! The README and the book are doctests of this package, since it has every feature.

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("refusals.md")]
struct Refusals;

macro_rules! pages {
    ($($name:ident $path:literal,)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../../book/src/", $path))]
            struct $name;
        )*

        #[cfg(test)]
        const PAGES: &[&str] = &[$($path),*];
    };
}

pages! {
    Introduction "introduction.md",
    TutorialFirstGradient "tutorial/first-gradient.md",
    TutorialLoops "tutorial/loops.md",
    TutorialConstData "tutorial/const-data.md",
    TutorialStruct "tutorial/struct.md",
    TutorialFit "tutorial/fit.md",
    TutorialRule "tutorial/rule.md",
    TutorialCheck "tutorial/check.md",
    TutorialFast "tutorial/fast.md",
    TutorialByHand "tutorial/by-hand.md",
    ReferenceAttributes "reference/attributes.md",
    ReferenceEntryPoints "reference/entry-points.md",
    ReferenceActivities "reference/activities.md",
    ReferenceTypes "reference/types.md",
    ReferenceRules "reference/rules.md",
    ReferenceOwnSolver "reference/own-solver.md",
    ReferenceChecking "reference/checking.md",
    ReferenceJacobians "reference/jacobians.md",
    ReferenceSupported "reference/supported.md",
    ReferenceGuarantees "reference/guarantees.md",
    ReferenceKinks "reference/kinks.md",
    ReferenceIntegrations "reference/integrations.md",
    ReferenceArrays "reference/arrays.md",
    ReferenceSolvers "reference/solvers.md",
    ReferenceLibm "reference/libm.md",
    ReferencePerformance "reference/performance.md",
    ReferenceErrors "reference/errors.md",
    ReferenceComingFrom "reference/coming-from.md",
    InternalsPipeline "internals/pipeline.md",
    InternalsCallingConvention "internals/calling-convention.md",
    InternalsReverseSweep "internals/reverse-sweep.md",
    InternalsExtending "internals/extending.md",
}

#[test]
fn every_page_of_the_book_is_a_doctest() {
    let summary = include_str!("../../../book/src/SUMMARY.md");
    let listed: Vec<&str> = summary.lines().filter_map(|line| line.split_once("](")?.1.strip_suffix(')')).collect();
    assert_eq!(listed, PAGES, "`pages!` must list the pages of SUMMARY.md, in order");
}
