//! The encodings that one instruction can have.

/// Which of an instruction's encodings is meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Form {
    /// The format that the table gives it on the target: the only one, or the shortest.
    #[default]
    Native,
    /// The 64-bit form of a VOP1, VOP2 or VOPC instruction.
    Vop3,
    Sdwa,
    /// The native format with a DPP word.
    Dpp16,
    Dpp8,
    /// [`Form::Vop3`] with a DPP word.
    Vop3Dpp16,
    Vop3Dpp8,
    /// The X half of a VOPD pair, whose Y half is [`Inst::dual`](crate::Inst::dual).
    Dual,
}
