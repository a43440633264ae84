//! Draws both compilers' times as an SVG picture, on a logarithmic axis.

use std::fmt::Write;

const WIDTH: f64 = 720.0;
const LEFT: f64 = 130.0;
const RIGHT: f64 = 70.0;
const TOP: f64 = 56.0;
const ROW: f64 = 28.0;
const COLOURS: [&str; 2] = ["#b4531f", "#1f6fb4"];

/// Each row has a name, LLVM's milliseconds and ours.
pub fn times(title: &str, rows: &[(String, f64, f64)]) -> Result<String, std::fmt::Error> {
    let all = || rows.iter().flat_map(|row| [row.1, row.2]);
    let least = all().fold(f64::MAX, f64::min).log10().floor();
    let most = all().fold(0.0, f64::max).log10().ceil();
    let x = |time: f64| LEFT + (time.log10() - least) / (most - least) * (WIDTH - LEFT - RIGHT);
    let bottom = TOP + ROW * rows.len() as f64;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {}" font-family="sans-serif" font-size="13">"#,
        bottom + 32.0
    );
    writeln!(svg, "\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>")?;
    writeln!(svg, r#"<text x="12" y="22" font-weight="bold">{title}</text>"#)?;
    for (name, colour, at) in [("wavesmith", COLOURS[1], LEFT), ("LLVM 22 at -O3", COLOURS[0], LEFT + 110.0)]
    {
        writeln!(
            svg,
            r#"<circle cx="{at}" cy="40" r="5" fill="{colour}"/><text x="{}" y="44">{name}</text>"#,
            at + 10.0
        )?;
    }
    for time in (least as i32..=most as i32).map(|power| 10f64.powi(power)) {
        let at = x(time);
        let below = bottom + 18.0;
        writeln!(svg, r##"<path d="M{at:.0} {TOP}V{bottom}" stroke="#ddd"/>"##)?;
        writeln!(svg, r#"<text x="{at:.0}" y="{below}" text-anchor="middle">{time} ms</text>"#)?;
    }
    for (index, (name, theirs, ours)) in rows.iter().enumerate() {
        let y = TOP + ROW * (index as f64 + 0.5);
        let name = name.replace('&', "&amp;").replace('<', "&lt;");
        writeln!(svg, r#"<text x="12" y="{}">{name}</text>"#, y + 4.0)?;
        writeln!(svg, r##"<path d="M{:.0} {y}H{:.0}" stroke="#999"/>"##, x(*ours), x(*theirs))?;
        for (time, colour) in [theirs, ours].into_iter().zip(COLOURS) {
            writeln!(svg, r#"<circle cx="{:.0}" cy="{y}" r="5" fill="{colour}"/>"#, x(*time))?;
        }
        let at = WIDTH - 12.0;
        let ratio = theirs / ours;
        writeln!(svg, r#"<text x="{at}" y="{}" text-anchor="end">{ratio:.0}×</text>"#, y + 4.0)?;
    }
    Ok(svg + "</svg>\n")
}
