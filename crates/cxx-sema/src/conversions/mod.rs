//! Implicit conversions, initialisation and overload resolution.

mod address;
mod aggregate;
mod base;
mod compare;
mod implicit;
mod initialise;
mod lifetime;
mod list;
mod narrowing;
mod overload;
mod reference;
mod standard;
