//! Draws the fit for the book. Bless the file with `.ci/bless`.

use crate::{Patient, SAMPLES, fit, guess};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../book/src/tutorial/fit.svg");

// `currentColor` follows the book's theme.
const FIT: &str = r##"stroke="#3d8fd6" stroke-width="2.5""##;
const GUESS: &str = r#"stroke="currentColor" stroke-opacity="0.6" stroke-dasharray="5 4""#;
const GRID: &str = r#"stroke="currentColor" stroke-opacity="0.15""#;
const OPENING: &str = concat!(
    r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 330" role="img" "#,
    r#"fill="currentColor" font-family="sans-serif" font-size="13">"#,
    "\n<title>The fitted curve follows the samples, and the guess stays below them</title>",
);

/// Hours and mg/L.
type Point = (f64, f64);

fn pixels((hours, level): Point) -> (f64, f64) {
    (40.0 + 20.0 * hours, 280.0 - 30.0 * level)
}

fn line(points: impl IntoIterator<Item = Point>, style: &str) -> String {
    let points = points.into_iter().map(pixels).map(|(x, y)| format!("{x:.1},{y:.1}"));
    format!(r#"<polyline points="{}" fill="none" {style}/>"#, points.collect::<Vec<_>>().join(" "))
}

fn curve(patient: &Patient, style: &str) -> String {
    line((0..=256).map(|i| f64::from(i) / 8.0).map(|time| (time, patient.level(time))), style)
}

fn dot(at: Point) -> String {
    let (x, y) = pixels(at);
    format!(r##"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="#e07b28"/>"##)
}

fn text(at: Point, anchor: &str, words: &str) -> String {
    let (x, y) = pixels(at);
    format!(r#"<text x="{x:.1}" y="{y:.1}" dy="4" text-anchor="{anchor}">{words}</text>"#)
}

fn plot() -> String {
    let mut parts = vec![OPENING.to_owned()];
    for level in (0..=8).step_by(2).map(f64::from) {
        parts.push(line([(0.0, level), (32.0, level)], GRID));
        parts.push(text((-0.5, level), "end", &level.to_string()));
    }
    for hours in (0..=32).step_by(8).map(f64::from) {
        parts.push(line([(hours, 0.0), (hours, 8.0)], GRID));
        parts.push(text((hours, -0.5), "middle", &hours.to_string()));
    }
    parts.extend([curve(&guess(), GUESS), curve(&fit(SAMPLES), FIT)]);
    parts.extend(SAMPLES.iter().copied().map(dot));
    parts.extend([
        text((0.0, 8.7), "start", "level, mg/L"),
        text((16.0, -1.2), "middle", "hours since the first dose"),
        dot((26.0, 7.6)),
        text((27.0, 7.6), "start", "samples"),
        line([(25.5, 7.0), (26.5, 7.0)], FIT),
        text((27.0, 7.0), "start", "fit"),
        line([(25.5, 6.4), (26.5, 6.4)], GUESS),
        text((27.0, 6.4), "start", "guess"),
    ]);
    parts.join("\n") + "\n</svg>\n"
}

#[test]
fn the_book_shows_this_plot() {
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        std::fs::write(FILE, plot()).unwrap();
    }
    assert!(std::fs::read_to_string(FILE).unwrap() == plot(), "{FILE} is stale; run .ci/bless");
}
