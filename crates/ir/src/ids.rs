//! The ids of a module's functions and variables.

use wavesmith_support::id;

id! {
    pub struct FunctionId = "fn"
}
id! {
    pub struct GlobalId = "g"
}
