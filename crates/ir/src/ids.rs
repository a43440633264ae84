//! The ids of a module's functions and variables.

use wavesmith_support::id;

id! {
    pub struct FunctionId = "f"
}
id! {
    pub struct GlobalId = "g"
}
