//! Every check, by name.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Check {
    DualIssueParity,
    DualIssueOverwrite,
}

impl Check {
    pub const ALL: &[Self] = &[Self::DualIssueParity, Self::DualIssueOverwrite];

    pub fn name(self) -> &'static str {
        match self {
            Self::DualIssueParity => "dual-issue-parity",
            Self::DualIssueOverwrite => "dual-issue-overwrite",
        }
    }
}
