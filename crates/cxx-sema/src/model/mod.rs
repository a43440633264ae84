//! The data of the analysis, apart from the typed tree that it builds.

pub mod attribute;
pub mod context;
pub mod info;
pub mod operand;
pub mod ranking;
pub mod scope;
pub mod special;
