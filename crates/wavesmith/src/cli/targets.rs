//! `wavesmith targets`.

use wavesmith::Target;

use super::output;
use super::status::Reported;

pub fn run() -> Result<(), Reported> {
    let line = |columns: [&str; 6]| {
        let [name, sizes, waves, lds, settings, aliases] = columns;
        format!("{name:17}{sizes:11}{waves:>10}{lds:>9}  {settings:15}{aliases}").trim_end().to_owned() + "\n"
    };
    let mut table = line(["processor", "wave size", "waves/SIMD", "LDS", "settings", "also called"]);
    for target in Target::all() {
        let name = target.processor();
        let takes = |feature: &str| Target::with_features(name, &format!("+{feature}")).is_ok();
        let sizes = ["32", "64"].into_iter().filter(|size| takes(&format!("wavefrontsize{size}")));
        let settings = ["sramecc", "xnack"].into_iter().filter(|setting| takes(setting));
        table += &line([
            name,
            &sizes.collect::<Vec<_>>().join(", "),
            &target.max_occupancy().to_string(),
            &format!("{} KiB", target.lds_size() / 1024),
            &settings.collect::<Vec<_>>().join(" "),
            &target.aliases().collect::<Vec<_>>().join(" "),
        ]);
    }
    Ok(output::print(table)?)
}
