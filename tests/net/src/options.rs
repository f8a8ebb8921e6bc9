//! The command line.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use cotangent_net::generate::{FULL_SIZE, generate};
use cotangent_net::grammar::kinds;
use cotangent_net::scratch::Settings;
use cotangent_net::tree::Node;

pub const USAGE: &str = "\
Checks cotangent's derivatives of random programs against dual numbers.

  --seeds A..B    the programs to check, or one seed (default 0..100)
  --size N        about how many nodes a program has (default 130)
  --without A,B   leave these kinds of construct out
  --only A,B      leave all other kinds out
  --core PATH     the cotangent crate to test (default: `core` beside this crate)
  --plain         build without cotangent, to test the net itself
  --scatter       put each item in a module and a file of its own
  --release       optimise the programs
  --shrink N      shrink and print N failures, wrong ones first (default 1)
  --batch N       programs in a build (default 50)
  --jobs N        builds at a time (default 1)
  --scratch PATH  where to build; runs at the same time need one each (default: in this crate's `target`)
  --log PATH      add a line for each program to this file: its seed, a hash of its source, and the verdict
  --print         print the programs instead
  --kinds         list the kinds instead
  --help          print this";

pub enum Task {
    Check,
    Print,
    ListKinds,
    Help,
}

pub struct Options {
    pub task: Task,
    pub seeds: Range<u64>,
    pub size: usize,
    pub without: Vec<String>,
    pub settings: Settings,
    pub shrink: usize,
    pub batch: NonZeroUsize,
    pub jobs: NonZeroUsize,
    pub scratch: PathBuf,
    pub log: Option<PathBuf>,
}

impl Options {
    pub fn program(&self, seed: u64) -> Node {
        generate(seed, self.size, &self.without)
    }

    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let home = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut options = Self {
            task: Task::Check,
            seeds: 0..100,
            size: FULL_SIZE,
            without: Vec::new(),
            settings: Settings { core: Some(home.join("../../core")), ..Settings::default() },
            shrink: 1,
            batch: const { NonZeroUsize::new(50).unwrap() },
            jobs: NonZeroUsize::MIN,
            scratch: home.join("../../target/net"),
            log: None,
        };
        while let Some(flag) = arguments.next() {
            let mut value = || arguments.next().ok_or(format!("{flag} needs a value"));
            match flag.as_str() {
                "--seeds" => options.seeds = seeds(&value()?)?,
                "--size" => options.size = number(&value()?)?,
                "--without" => options.without.extend(named_kinds(&value()?)?),
                "--only" => {
                    let kept = named_kinds(&value()?)?;
                    options.without.extend(kinds().into_iter().map(String::from).filter(|kind| !kept.contains(kind)));
                }
                "--core" => options.settings.core = Some(value()?.into()),
                "--plain" => options.settings.core = None,
                "--scatter" => options.settings.scatter = true,
                "--release" => options.settings.release = true,
                "--shrink" => options.shrink = number(&value()?)?,
                "--batch" => options.batch = number(&value()?)?,
                "--jobs" => options.jobs = number(&value()?)?,
                "--scratch" => options.scratch = value()?.into(),
                "--log" => options.log = Some(value()?.into()),
                "--print" => options.task = Task::Print,
                "--kinds" => options.task = Task::ListKinds,
                "--help" => options.task = Task::Help,
                _ => return Err(format!("unknown option `{flag}`; --help lists them")),
            }
        }
        Ok(options)
    }
}

fn number<T: FromStr<Err: std::fmt::Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error| format!("bad number `{text}`: {error}"))
}

fn seeds(text: &str) -> Result<Range<u64>, String> {
    let seeds = match text.split_once("..") {
        Some((start, end)) => number(start)?..number(end)?,
        None => number(text).map(|seed: u64| seed..seed.saturating_add(1))?,
    };
    // An empty run would pass.
    if seeds.is_empty() { Err(format!("`{text}` holds no seed")) } else { Ok(seeds) }
}

fn named_kinds(list: &str) -> Result<Vec<String>, String> {
    let known = |name: &str| kinds().contains(name).then(|| name.into());
    let names = list.split(',').filter(|name| !name.is_empty());
    names.map(|name| known(name).ok_or(format!("unknown kind `{name}`; --kinds lists them"))).collect()
}
