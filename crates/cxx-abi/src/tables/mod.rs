//! Virtual tables, as in sections 2.5 and 2.6 of the ABI.
//!
//! A dynamic class has a group of tables, one for each of its virtual pointers. A pointer holds its table's
//! *address point*. The functions' slots follow that point. Before it lie the type information, the offset to the
//! top of the object, and the offsets to virtual bases and for virtual calls.
//!
//! A class with virtual bases also has a *VTT*, an array of address points. The `Base` forms of its constructors
//! and destructor take a pointer into the VTT of the complete object, after `this`.

mod entries;
mod group;
mod offsets;
mod slots;
mod subobjects;
mod vtt;

pub use entries::{Adjustment, ENTRY_BYTES, Entry, Form, TableGroup, Thunk};
pub use group::table_group;
pub use offsets::virtual_base_position;
pub use slots::{overrides, slot_of};
pub use vtt::{VirtualPointer, Vtt, VttEntry, virtual_pointers, vtt};
