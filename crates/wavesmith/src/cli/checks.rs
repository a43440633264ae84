//! The options of the emulator's checks, which `run` and `exec` share.

#[derive(clap::Args)]
pub struct CheckOptions {
    /// Changes the junk in registers and memory, and the order of waves
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Checks")]
    pub seed: u64,
    /// Fault after this many instructions in one launch [default: 200 million in one workgroup]
    #[arg(long, value_name = "N", help_heading = "Checks")]
    pub max_steps: Option<u64>,
    /// Fault on data races, and on loads that may see stale data
    #[arg(long, help_heading = "Checks")]
    pub races: bool,
    /// Fault on the rules that otherwise give a warning
    #[arg(long, help_heading = "Checks")]
    pub strict: bool,
    /// Turn off a check, by the name that its message shows in square brackets
    #[arg(long, value_name = "CHECK", value_delimiter = ',', help_heading = "Checks")]
    pub allow: Vec<String>,
}
