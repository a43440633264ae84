//! Virtual tables: their globals, and the code that sets and reads the pointers to them.

use std::rc::Rc;

use wavesmith_cxx_abi::{self as abi, Adjustment, ENTRY_BYTES, Entry, TableGroup, VirtualPointer, Vtt};
use wavesmith_cxx_ast::{ClassId, FunctionFlags, Side};
use wavesmith_ir::{AccessFlags, AddressInit, Global, GlobalId, Init, Space, Symbol, Type, Value};
use wavesmith_support::Result;

use crate::place::{Address, Variant};
use crate::state::{Data, Lowering, Routine};
use crate::types::{FLAT, TABLE, deeper};

const ENTRY_ALIGN: u32 = ENTRY_BYTES as u32;

/// The tables.
impl Lowering<'_> {
    pub fn virtual_pointers(&mut self, class: ClassId) -> Result<Rc<[VirtualPointer]>> {
        if !self.symbols.virtual_pointers.contains_key(&class) {
            let pointers = abi::virtual_pointers(self.program(), class)?;
            self.symbols.virtual_pointers.insert(class, pointers.into());
        }
        Ok(self.symbols.virtual_pointers[&class].clone())
    }

    pub fn vtt(&mut self, class: ClassId) -> Result<Rc<Vtt>> {
        if !self.symbols.vtts.contains_key(&class) {
            let vtt = abi::vtt(self.program(), class)?;
            self.symbols.vtts.insert(class, vtt.into());
        }
        Ok(self.symbols.vtts[&class].clone())
    }

    /// Each unit has its own copy of a table, since nothing compares their addresses.
    fn empty_table(&self, name: String, entries: usize) -> Global {
        Global {
            space: Space::GLOBAL,
            ..self.private_constant(name, entries as u64 * ENTRY_BYTES as u64, ENTRY_ALIGN)
        }
    }

    fn table_image(&mut self, group: &TableGroup) -> Result<Init> {
        let mut bytes = Vec::new();
        let mut addresses = Vec::new();
        for entry in &group.entries {
            if let Entry::Function { function, form, thunk } = *entry {
                let data = &self.program()[function];
                let variant = Variant { function, form };
                let routine = match thunk {
                    _ if data.flags.intersects(FunctionFlags::PURE | FunctionFlags::DELETED) => Routine::Trap,
                    _ if data.side == Side::Host => Routine::Trap,
                    Some(thunk) => Routine::Thunk(variant, thunk),
                    None => Routine::Plain(variant),
                };
                let target = Symbol::Function(self.routine(routine)?);
                addresses.push(AddressInit { at: bytes.len() as u64, target, addend: 0 });
            }
            bytes.extend(if let Entry::Offset(offset) = *entry { offset } else { 0 }.to_le_bytes());
        }
        Ok(Init::Data { bytes, addresses })
    }

    pub fn table_global(&mut self, class: ClassId) -> Result<GlobalId> {
        if let Some(&known) = self.symbols.data.get(&Data::Table(class)) {
            return Ok(known);
        }
        let group = abi::table_group(self.program(), class)?;
        let table = self.empty_table(abi::table_name(self.program(), class), group.entries.len());
        let id = self.add_data(Data::Table(class), table)?;
        self.module.globals[id.index()].init = deeper(|| self.table_image(&group))?;
        Ok(id)
    }

    pub fn vtt_global(&mut self, class: ClassId) -> Result<GlobalId> {
        if let Some(&known) = self.symbols.data.get(&Data::Vtt(class)) {
            return Ok(known);
        }
        let vtt = self.vtt(class)?;
        let own = self.table_global(class)?;
        let mut groups = Vec::new();
        for group in &vtt.construction_groups {
            let table = self
                .empty_table(abi::construction_table_name(self.program(), class, group), group.entries.len());
            let init = self.table_image(group)?;
            groups.push(self.add_global(Global { init, ..table })?);
        }
        let addresses = vtt.entries.iter().zip(0..).map(|(entry, index)| AddressInit {
            at: index * ENTRY_BYTES as u64,
            target: Symbol::Global(entry.group.map_or(own, |group| groups[group as usize])),
            addend: ENTRY_BYTES * i64::from(entry.address_point),
        });
        let table = self.empty_table(abi::vtt_name(self.program(), class), vtt.entries.len());
        let init = Init::Data { bytes: vec![0; table.size as usize], addresses: addresses.collect() };
        self.add_data(Data::Vtt(class), Global { init, ..table })
    }
}

/// The code.
impl Lowering<'_> {
    /// The address point of an object's table.
    pub fn table_of(&mut self, object: Address) -> Address {
        Address::new(self.load_from(TABLE, object, AccessFlags::empty()), ENTRY_ALIGN)
    }

    pub fn table_entry(&mut self, ty: Type, entry: Address) -> Value {
        self.load_from(ty, entry, AccessFlags::INVARIANT)
    }

    pub fn virtual_function(&mut self, object: Address, variant: Variant) -> Value {
        let slot = abi::slot_of(self.program(), variant.function, variant.form);
        let table = self.table_of(object);
        self.table_entry(FLAT, table.plus(ENTRY_BYTES * i64::from(slot)))
    }

    /// Moves an object's address by the amount that its table holds at `position`.
    fn moved_by_table(&mut self, object: Address, position: i64, align: u32) -> Address {
        let table = self.table_of(object);
        let amount = self.table_entry(Type::I64, table.plus(position));
        Address { align, ..self.indexed(object, amount, true, 1) }
    }

    pub fn virtual_base(&mut self, object: Address, class: ClassId, base: ClassId) -> Result<Address> {
        let position = abi::virtual_base_position(self.program(), class, base)?;
        Ok(self.moved_by_table(object, position, self.program()[base].layout.non_virtual_align.max(1)))
    }

    /// The part of a thunk's adjustment that a table gives.
    pub fn adjusted_by_table(&mut self, object: Address, adjustment: Adjustment) -> Address {
        adjustment.position.map_or(object, |position| self.moved_by_table(object, position, 1))
    }

    /// Makes an object's dynamic type `class`. `vtt` is none unless it is a base that has virtual bases.
    pub fn set_virtual_pointers(&mut self, object: Address, class: ClassId, vtt: Value) -> Result<()> {
        if !self.program()[class].layout.is_dynamic {
            return Ok(());
        }
        for pointer in self.virtual_pointers(class)?.iter() {
            let value = match pointer.vtt_index {
                Some(index) if vtt.is_some() => self
                    .table_entry(TABLE, Address::new(vtt, ENTRY_ALIGN).plus(ENTRY_BYTES * i64::from(index))),
                _ => {
                    let table = self.table_global(class)?;
                    let table = self.global_address(table);
                    self.pointer(table.plus(ENTRY_BYTES * i64::from(pointer.address_point)))
                }
            };
            let address = match pointer.in_virtual_base {
                Some((base, offset)) if vtt.is_some() => {
                    self.virtual_base(object, class, base)?.plus(offset as i64)
                }
                _ => object.plus(pointer.offset as i64),
            };
            self.store_to(address, value, AccessFlags::empty());
        }
        Ok(())
    }

    /// The VTT for the base at `offset` in `class`, whose own is `vtt` if it is a base too. None if it takes none.
    pub fn vtt_of_base(&mut self, class: ClassId, vtt: Value, base: ClassId, offset: u64) -> Result<Value> {
        if self.program()[base].layout.virtual_bases.is_empty() {
            return Ok(Value::NONE);
        }
        let index =
            self.vtt(class)?.index_of_base(base, offset).expect("a base with virtual bases has a VTT");
        let start = if vtt.is_some() {
            Address::new(vtt, ENTRY_ALIGN)
        } else {
            let global = self.vtt_global(class)?;
            self.global_address(global)
        };
        Ok(self.pointer(start.plus(ENTRY_BYTES * i64::from(index))))
    }
}
