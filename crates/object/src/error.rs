//! Why an object cannot be read or linked.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not an AMD GPU code object")]
    NotCodeObject,
    #[error("this code object is cut short: it has {0} bytes, and its header asks for {1}")]
    Truncated(usize, u64),
    #[error("damaged code object: {0}")]
    Damaged(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("undefined symbol `{0}`")]
    Undefined(String),
    #[error("`{0}` is defined twice")]
    Duplicate(String),
    #[error("cannot link an object for {0} with one for {1}")]
    Incompatible(String, String),
    #[error("cannot link the calls of `{kernel}`: {reason}")]
    Call { kernel: String, reason: String },
    #[error("a {kind} relocation cannot reach `{symbol}` in a linked code object")]
    Unreachable { kind: &'static str, symbol: String },
}
