//! A bar chart in SVG, with two bars to a row.

const LEFT: f64 = 230.0;
const UNIT: f64 = 90.0;
const ROW: f64 = 26.0;
const TOP: f64 = 34.0;
const COLOURS: [&str; 2] = ["#9aa5b1", "#1f6fb2"];

/// `names` are those of the two series, and `axis` says what the bars measure.
pub fn bars(names: [&str; 2], axis: &str, rows: &[(String, [f64; 2])]) -> String {
    let ticks = rows.iter().flat_map(|(_, values)| *values).fold(1.0, f64::max).ceil();
    let (width, bottom) = (LEFT + UNIT * ticks + 40.0, TOP + ROW * rows.len() as f64);
    let text = |x: f64, y: f64, anchor: &str, text: &str| {
        format!(r#"<text x="{x:.0}" y="{y}" text-anchor="{anchor}">{text}</text>"#)
    };
    let bar = |x: f64, y: f64, width: f64, colour: &str| {
        format!(r#"<rect x="{x}" y="{y}" width="{width:.0}" height="10" fill="{colour}"/>"#)
    };
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {}" font-family="sans-serif" font-size="11">"#,
            bottom + 44.0
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        text(LEFT + UNIT * ticks / 2.0, bottom + 34.0, "middle", axis),
    ];
    for tick in 0..=ticks as usize {
        let x = LEFT + UNIT * tick as f64;
        parts.push(format!(r##"<path d="M{x} {}V{bottom}" stroke="#ddd"/>"##, TOP - 4.0));
        parts.push(text(x, bottom + 14.0, "middle", &tick.to_string()));
    }
    for (series, name) in names.into_iter().enumerate() {
        let x = LEFT + 130.0 * series as f64;
        parts.extend([bar(x, 10.0, 10.0, COLOURS[series]), text(x + 15.0, 19.0, "start", name)]);
    }
    for (row, (label, values)) in rows.iter().enumerate() {
        let y = TOP + ROW * row as f64;
        parts.push(text(LEFT - 8.0, y + 14.0, "end", label));
        parts.extend([0, 1].map(|series| bar(LEFT, y + 10.0 * series as f64, UNIT * values[series], COLOURS[series])));
    }
    parts.join("\n") + "\n</svg>\n"
}
