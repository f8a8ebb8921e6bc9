//! Matching and transcription of a `macro_rules!`. Rustc checks the plain function, so here a mistake only gives nothing.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashMap;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};

/// A part of a matcher, or of a transcriber.
enum Part {
    Token(TokenTree),
    Group(Group, Vec<Part>),
    /// A name, and in a matcher its kind.
    Fragment(Ident, String),
    /// With its separator, and its `*`, `+` or `?`.
    Repetition(Vec<Part>, Vec<TokenTree>, char),
}

#[derive(Clone)]
enum Bound {
    One(TokenStream),
    Many(Vec<Bindings>),
}

type Bindings = HashMap<String, Bound>;

fn symbol(token: &TokenTree) -> Option<char> {
    if let TokenTree::Punct(punct) = token { Some(punct.as_char()) } else { None }
}

fn parts(tokens: TokenStream, is_matcher: bool) -> Vec<Part> {
    let (mut tokens, mut parts) = (tokens.into_iter().peekable(), Vec::new());
    while let Some(token) = tokens.next() {
        let follower = tokens.next_if(|next| symbol(&token) == Some('$') && symbol(next).is_none());
        parts.push(match (token, follower) {
            (_, Some(TokenTree::Ident(name))) => {
                let kind = is_matcher.then(|| tokens.nth(1)).flatten();
                Part::Fragment(name, kind.map(|kind| kind.to_string()).unwrap_or_default())
            }
            (_, Some(TokenTree::Group(group))) => {
                let repeats = |token: &TokenTree| symbol(token).is_some_and(|it| "*+?".contains(it));
                let mut separator: Vec<_> = std::iter::from_fn(|| tokens.next_if(|it| !repeats(it))).collect();
                let mut operator = tokens.next();
                // The separator of a sum is an operator too.
                if separator.is_empty()
                    && tokens.peek().is_some_and(repeats)
                    && operator.as_ref().and_then(symbol) != Some('?')
                {
                    separator.extend(std::mem::replace(&mut operator, tokens.next()));
                }
                for token in separator.last_mut().into_iter() {
                    if let TokenTree::Punct(punct) = token {
                        *punct = proc_macro2::Punct::new(punct.as_char(), Spacing::Alone);
                    }
                }
                let inner = self::parts(group.stream(), is_matcher);
                Part::Repetition(inner, separator, operator.as_ref().and_then(symbol).unwrap_or('*'))
            }
            (TokenTree::Group(group), _) => Part::Group(group.clone(), self::parts(group.stream(), is_matcher)),
            (token, _) => Part::Token(token),
        });
    }
    parts
}

/// One of rustc's token trees, in which an operator or a lifetime is one token.
fn tree(input: ParseStream) -> syn::Result<TokenStream> {
    const JOINED: &str = ":: -> => == != <= >= && || += -= *= /= %= ^= &= |= << >> <<= >>= .. ... ..=";
    let mut tokens = vec![input.parse::<TokenTree>()?];
    while let (Some(TokenTree::Punct(last)), Some((next, _))) = (tokens.last(), input.cursor().token_tree()) {
        let text: String = tokens.iter().chain([&next]).map(ToString::to_string).collect();
        if last.spacing() == Spacing::Alone || !(last.as_char() == '\'' || JOINED.split(' ').any(|it| it == text)) {
            break;
        }
        tokens.push(input.parse()?);
    }
    Ok(tokens.into_iter().collect())
}

fn fragment(kind: &str, input: ParseStream) -> syn::Result<TokenStream> {
    fn parsed<T: Parse + ToTokens>(input: ParseStream) -> syn::Result<TokenStream> {
        Ok(input.parse::<T>()?.into_token_stream())
    }
    let opaque = |tokens| Group::new(Delimiter::None, tokens).into_token_stream();
    match kind {
        "tt" => tree(input),
        "ident" => match input.parse()? {
            TokenTree::Ident(name) if name != "_" => Ok(name.into_token_stream()),
            _ => Err(input.error("no name")),
        },
        "expr" | "expr_2021" => parsed::<syn::Expr>(input).map(opaque),
        "literal" => parsed::<syn::Lit>(input).map(opaque),
        "ty" => parsed::<syn::Type>(input),
        "path" => parsed::<syn::Path>(input),
        "block" => parsed::<syn::Block>(input),
        "lifetime" => parsed::<syn::Lifetime>(input),
        "pat" => Ok(syn::Pat::parse_multi_with_leading_vert(input)?.into_token_stream()),
        "pat_param" => Ok(syn::Pat::parse_single(input)?.into_token_stream()),
        // To pass over this rule might choose the wrong one.
        _ => Err(syn::Error::new(input.span(), UNKNOWN)),
    }
}

const UNKNOWN: &str = "a kind of fragment that is not followed";

fn expect(token: &TokenTree, input: ParseStream) -> syn::Result<()> {
    let found = input.parse::<TokenTree>()?;
    let is_same = !matches!(found, TokenTree::Group(_)) && found.to_string() == token.to_string();
    if is_same { Ok(()) } else { Err(input.error("another token")) }
}

fn matched(parts: &[Part], input: ParseStream) -> syn::Result<Bindings> {
    let mut bindings = Bindings::new();
    for part in parts {
        match part {
            Part::Token(token) => expect(token, input)?,
            Part::Fragment(name, kind) => drop(bindings.insert(name.to_string(), Bound::One(fragment(kind, input)?))),
            Part::Group(group, inner) => match input.parse()? {
                TokenTree::Group(found) if found.delimiter() == group.delimiter() => {
                    bindings.extend((|input: ParseStream| matched(inner, input)).parse2(found.stream())?);
                }
                _ => return Err(input.error("no such group")),
            },
            Part::Repetition(inner, separator, operator) => {
                let mut turns: Vec<Bindings> = Vec::new();
                while !input.is_empty() && (*operator != '?' || turns.is_empty()) {
                    let (ahead, mut separator) = (input.fork(), separator.iter().filter(|_| !turns.is_empty()));
                    match separator.try_for_each(|it| expect(it, &ahead)).and_then(|()| matched(inner, &ahead)) {
                        Ok(turn) if ahead.cursor() != input.cursor() => turns.push(turn),
                        Err(error) if error.to_string() == UNKNOWN => return Err(error),
                        _ => break,
                    }
                    input.advance_to(&ahead);
                }
                if *operator == '+' && turns.is_empty() {
                    return Err(input.error("no repetition"));
                }
                bindings.extend(names(inner).into_iter().map(|name| (name, Bound::Many(turns.clone()))));
            }
        }
    }
    Ok(bindings)
}

fn names(parts: &[Part]) -> Vec<String> {
    let of = |part: &Part| match part {
        Part::Token(_) => vec![],
        Part::Fragment(name, _) => vec![name.to_string()],
        Part::Group(_, inner) | Part::Repetition(inner, ..) => names(inner),
    };
    parts.iter().flat_map(of).collect()
}

/// Gives what stands for a word of the macro's own, which is told whether it may be a variable.
pub type Spell<'a> = &'a dyn Fn(&Ident, bool) -> Ident;

fn transcribed(parts: &[Part], bindings: &Bindings, spell: Spell) -> Option<TokenStream> {
    let mut out = TokenStream::new();
    let symbol_at = |at: Option<usize>| match parts.get(at?)? {
        Part::Token(token) => symbol(token),
        _ => None,
    };
    for (at, part) in parts.iter().enumerate() {
        match part {
            Part::Token(TokenTree::Ident(name)) => {
                let [second, before, after, next] =
                    [at.checked_sub(2), at.checked_sub(1), Some(at + 1), Some(at + 2)].map(symbol_at);
                let is_member = before == Some('.') && second != Some('.') || before == Some('\'');
                let is_in_path = [second, before] == [Some(':'); 2] || [after, next] == [Some(':'); 2];
                spell(name, !(is_member || is_in_path || after == Some('!') && next != Some('='))).to_tokens(&mut out);
            }
            Part::Token(token) => token.to_tokens(&mut out),
            Part::Group(group, inner) => {
                let mut copy = Group::new(group.delimiter(), transcribed(inner, bindings, spell)?);
                copy.set_span(group.span());
                copy.to_tokens(&mut out);
            }
            Part::Fragment(name, _) => match bindings.get(&name.to_string()) {
                Some(Bound::One(tokens)) => tokens.to_tokens(&mut out),
                None if name == "crate" => name.to_tokens(&mut out),
                _ => return None,
            },
            Part::Repetition(inner, separator, _) => {
                let repeated = |name: String| match bindings.get(&name)? {
                    Bound::Many(turns) => Some((name, turns)),
                    Bound::One(_) => None,
                };
                let repeated: Vec<_> = names(inner).into_iter().filter_map(repeated).collect();
                for turn in 0..repeated.first()?.1.len() {
                    let mut bindings = bindings.clone();
                    for (name, turns) in &repeated {
                        bindings.insert(name.clone(), turns.get(turn)?.get(name)?.clone());
                    }
                    out.extend(separator.iter().filter(|_| turn > 0).cloned());
                    out.extend(transcribed(inner, &bindings, spell)?);
                }
            }
        }
    }
    Some(out)
}

/// What the first of the `rules` that matches makes of a call's arguments. `$crate` is `krate`, if that is given.
pub fn expansion(
    rules: &TokenStream,
    krate: Option<&Ident>,
    arguments: &TokenStream,
    spell: Spell,
) -> Option<TokenStream> {
    let group = |token| if let TokenTree::Group(group) = token { Some(group.stream()) } else { None };
    let sides: Vec<TokenStream> = rules.clone().into_iter().filter_map(group).collect();
    for rule in sides.chunks_exact(2) {
        let matcher = parts(rule[0].clone(), true);
        match (|input: ParseStream| matched(&matcher, input)).parse2(arguments.clone()) {
            Ok(mut bindings) => {
                bindings.extend(krate.map(|krate| ("crate".to_owned(), Bound::One(krate.to_token_stream()))));
                return transcribed(&parts(rule[1].clone(), false), &bindings, spell);
            }
            Err(error) if error.to_string() == UNKNOWN => return None,
            Err(_) => {}
        }
    }
    None
}
