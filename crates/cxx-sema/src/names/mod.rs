//! Name lookup.

mod access;
mod associated;
mod library;
mod lookup;
mod member;
mod path;
mod scopes;
