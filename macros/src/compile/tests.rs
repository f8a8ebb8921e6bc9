//! What each stage makes of small functions. `CARGO_WORKSPACE_DIR=$PWD UPDATE_EXPECT=1 cargo test` rewrites the texts.

use super::program;
use crate::errors::Errors;
use crate::ir::{Program, Stage, Stmt, verify};
use crate::schedule::Passes;
use crate::syntax::{Parameter, Source, holds_no_float};
use expect_test::expect;
use syn::{FnArg, ItemFn, ReturnType, parse_quote};

/// A parameter with any attribute is Const.
fn source(function: ItemFn) -> Source {
    let parameter = |input| {
        let FnArg::Typed(input) = input else { panic!("a method") };
        let is_const = !input.attrs.is_empty() || holds_no_float(&input.ty);
        Parameter { pattern: *input.pat, ty: *input.ty, is_const, is_callable: false }
    };
    Source {
        parameters: function.sig.inputs.into_iter().map(parameter).collect(),
        output: if let ReturnType::Type(_, ty) = function.sig.output { *ty } else { parse_quote!(()) },
        returns_callable: false,
        body: *function.block,
        floats: vec![],
        has_captures: false,
        generics: vec![],
    }
}

fn compiled(function: ItemFn, last: Stage, passes: Passes) -> Program {
    program(source(function), last, passes, &mut Errors::default()).expect("no mistakes")
}

/// The lines of the scheduled IR that have one of the words.
fn schedule(function: ItemFn, passes: Passes, words: &[&str]) -> String {
    let text = compiled(function, Stage::Scheduled, passes).to_string();
    text.lines()
        .filter(|line| words.iter().any(|word| line.contains(word)))
        .flat_map(|line| [line.trim(), "\n"])
        .collect()
}

fn early(function: ItemFn) -> String {
    schedule(function, Passes::ALL, &["early", "seeded"])
}

fn branching() -> ItemFn {
    parse_quote!(
        fn f(x: f64, #[constant] c: f64) -> f64 {
            if x > c { x * x } else { (c * c) + x }
        }
    )
}

fn products() -> ItemFn {
    parse_quote! {
        fn f(x: &[f64], scale: f64, out: &mut [f64], n: usize) {
            for i in 0..n {
                out[2 * i + 1] = scale * x[i];
            }
        }
    }
}

#[test]
fn lowering_leaves_constant_code_whole() {
    expect![[r#"
        fn '0(%1, const) -> %0 {
          x := %1
          branch {
            %5 = Mul(x, x)
            %3 := %5
          } {
            block {
              %7 = Add(const, x)
              %8 := %7
            }
            %3 := %8
          }
          %0 := %3
        }"#]]
    .assert_eq(&compiled(branching(), Stage::Lowered, Passes::ALL).to_string());
}

#[test]
fn linearisation_names_the_values_that_terms_read() {
    expect![[r#"
        fn '0(%1, const) -> %0 {
          d x = move(%1)
          branch {
            %5 = Mul(x, x)
            %9 = value(x)
            %10 = value(x)
            d %5 = Mul(x, x) at %9, %10
            d %3 = move(%5)
          } {
            block {
              %7 = Add(const, x)
              d %7 = Add(x)
              d %8 = move(%7)
            }
            d %3 = move(%8)
          }
          d %0 = move(%3)
        }"#]]
    .assert_eq(&compiled(branching(), Stage::Linearised, Passes::ALL).to_string());
}

#[test]
fn transposition_follows_the_marks_of_the_forward_sweep() {
    let text = compiled(branching(), Stage::Transposed, Passes::ALL).to_string();
    expect![[r#"
         {
          pull %0 = move(%3)
          when %11 == 1 {
            pull %3 = move(%5)
            pull %5 = Mul(x, x) at %9, %10
          }
          when %11 == 2 {
            pull %3 = move(%8)
            pull %8 = move(%7)
            pull %7 = Add(x)
          }
          pull x = move(%1)
        }"#]]
    .assert_eq(text.split_once("reverse").unwrap().1);
}

#[test]
fn a_loop_saves_nothing_that_its_counter_or_its_function_can_give() {
    expect![[r#"
        save %16 in '0
        save %26 in '0
        loop '2 column {
        save %19 in '0
        save %21 in '0
        %22 = spare(%20)
        save %22 in '2
        unloop '2 column read(1) sum(scale) {
    "#]]
    .assert_eq(&schedule(products(), Passes::ALL, &["save", "loop", "spare"]));
    expect![[r#"
        loop '2 {
        save %18 in '2
        save %19 in '2
        save %24 in '2
        save %28 in '2
        unloop '2 {
    "#]]
    .assert_eq(&schedule(products(), Passes::NONE, &["save", "loop"]));
}

#[test]
fn sums_and_last_calls_are_reversed_early() {
    let function = parse_quote! {
        fn f(x: &[f64], #[constant] data: &Data) -> f64 {
            let mut total = 0.0;
            for v in x {
                if *v > 0.0 {
                    total += x.iter().map(|w| (v * w).sin() * data.weight).sum::<f64>();
                }
            }
            let mut cost = -0.5 * total;
            cost += norm(x);
            cost
        }
    };
    expect![[r#"
        loop '2 column early(total: -0.5) {
        loop '5 column early(%10: -0.5) {
        %29 = call norm(x) seeded 1
    "#]]
    .assert_eq(&early(function));
}

#[test]
fn nothing_is_reversed_before_its_seed_is_known_or_while_its_inputs_may_change() {
    let bodies: [syn::Block; 7] = [
        parse_quote!({ x.iter().map(|v| v * v).sum::<f64>().ln() }),
        parse_quote!({ x.iter().fold(0.0, |total: f64, v| 0.5 * total + v * v) }),
        parse_quote!({
            let sum: f64 = x.iter().map(|v| v * v).sum();
            x[0] = 1.0;
            sum
        }),
        parse_quote!({
            let sum: f64 = x.iter().map(|v| v * v).sum();
            scale(x);
            sum
        }),
        parse_quote!({
            let sum: f64 = x.iter().map(|v| v * a).sum();
            a = 2.0;
            sum + a
        }),
        parse_quote!({
            let sum: f64 = x.iter().map(|v| v * v).sum();
            if a > 0.0 {
                return a;
            }
            sum
        }),
        parse_quote!({
            let mut sum = 0.0;
            for v in x.iter() {
                sum += v * bump(level);
            }
            sum
        }),
    ];
    let function = |body| parse_quote!(fn f(x: &mut [f64], mut a: f64, level: &mut f64) -> f64 #body);
    for body in bodies {
        assert_eq!(early(function(body.clone())), "", "{}", quote::quote!(#body));
    }
    assert_ne!(
        early(function(parse_quote!({
            let sum: f64 = x.iter().map(|v| v * a).sum();
            sum + a
        }))),
        ""
    );
}

#[test]
fn the_verifier_finds_a_datum_that_was_not_saved() {
    let mut program = compiled(branching(), Stage::Scheduled, Passes::ALL);
    assert_eq!(verify(&program, Stage::Scheduled), Ok(()));
    program.tables.slots.pop_first();
    assert!(verify(&program, Stage::Scheduled).unwrap_err().contains("not available"));
}

#[test]
fn the_verifier_finds_a_statement_in_the_wrong_sweep() {
    let mut program = compiled(branching(), Stage::Transposed, Passes::ALL);
    let pull = program.main.reverse.statements.iter().find(|statement| matches!(statement, Stmt::Pull(_))).cloned();
    program.main.body.statements.extend(pull);
    assert!(verify(&program, Stage::Transposed).unwrap_err().contains("mixed"));
}

#[test]
fn the_verifier_accepts_a_term_that_reads_its_own_result() {
    let function = parse_quote!(
        fn f(x: f64) -> f64 {
            x.exp() / x
        }
    );
    assert_eq!(verify(&compiled(function, Stage::Scheduled, Passes::ALL), Stage::Scheduled), Ok(()));
}

#[test]
fn bits_are_taken_of_constants_only() {
    let is_accepted = |bits: syn::Expr| {
        let function = parse_quote!(fn f(x: f64, #[constant] c: f64) -> f64 { x * f64::from_bits(#bits) });
        program(source(function), Stage::Lowered, Passes::ALL, &mut Errors::default()).is_some()
    };
    assert!(is_accepted(parse_quote!(c.to_bits())) && is_accepted(parse_quote!(constant(x.to_bits()))));
    assert!(!is_accepted(parse_quote!(x.to_bits())) && !is_accepted(parse_quote!(f64::to_bits(2.0 * x))));
}
