//! Parses the modifiers that follow the operands. They may come in any order.

use wavesmith_isa::symbol::{self, Access, DppControl, Scope};
use wavesmith_isa::{CachePolicy, Feature, Flags, Form, Format, Generation, Traits, image, op};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use super::flag::is_flag;
use super::parser::{Modifier, Parser};

impl<'line> Parser<'_, 'line> {
    /// Reads a modifier, if `word`, which comes next, starts one.
    pub(super) fn modifier(&mut self, word: &'line str) -> Result<bool> {
        let loc = self.cursor.loc();
        let mut after = *self.cursor;
        after.advance(word.len());
        let has_value = !word.is_empty() && after.ahead(1) != b':' && after.eat(b':');
        if !has_value && !is_flag(word) {
            return Ok(false);
        }
        *self.cursor = after;
        let (name, on) = match word.strip_prefix("no") {
            Some(name) if !has_value => (name, false),
            _ => (word, true),
        };
        if self.modifiers.iter().any(|earlier| earlier.name == name) {
            bail!(loc, "'{name}' is given twice");
        }
        self.modifiers.push(Modifier { name, loc });
        let known = match (self.encoding.is(Flags::VALU | Flags::LDS_DIRECT), has_value) {
            (true, false) => self.alu_flag(name, on)?,
            (true, true) => {
                self.alu_value(name, loc)? || self.dpp_value(name, loc)? || self.matrix_value(name)?
            }
            (false, false) => self.memory_flag(name, on),
            (false, true) => self.memory_value(name, loc)?,
        };
        if !known {
            bail!(
                loc,
                "'{}' does not take '{word}' on {}",
                self.encoding.mnemonic(),
                self.target.processor().name
            );
        }
        Ok(true)
    }

    /// A number from 0 to `max`.
    pub(super) fn small(&mut self, name: &str, max: u8) -> Result<u8> {
        Ok(self.symbols.integer_in(self.cursor, 0..=max.into(), name)? as u8)
    }

    /// One of `names`, by its index.
    pub(super) fn choice(&mut self, names: &[&str]) -> Result<u8> {
        let word = self.cursor.peek_word();
        let index = names.iter().position(|name| *name == word);
        let index = index.ok_or_else(|| self.cursor.expected(&format!("one of {}", names.join(", "))))?;
        self.cursor.advance(names[index].len());
        Ok(index as u8)
    }

    fn choice_or_number(&mut self, name: &str, names: &[&str]) -> Result<u8> {
        if self.cursor.at_number() { self.small(name, names.len() as u8 - 1) } else { self.choice(names) }
    }

    /// `[a,b,…]` with a length in `counts`, packed into fields of `width` bits.
    fn list(&mut self, name: &str, width: u32, counts: std::ops::RangeInclusive<u32>) -> Result<u32> {
        let loc = self.cursor.loc();
        let mut packed = 0;
        let mut count = 0;
        self.cursor.expect(b'[')?;
        while count == 0 || count < *counts.end() && self.cursor.eat(b',') {
            packed |= u32::from(self.small(name, (1 << width) - 1)?) << (count * width);
            count += 1;
        }
        self.cursor.expect(b']')?;
        if !counts.contains(&count) {
            bail!(loc, "'{name}' needs {} elements", counts.start());
        }
        Ok(packed)
    }

    /// A list with a bit for each source. Bits beyond the sources mean nothing.
    fn source_bits(&mut self, name: &str) -> Result<u8> {
        Ok(self.list(name, 1, 1..=4)? as u8 & ((1 << self.encoding.shape().source_count()) - 1))
    }

    fn alu_flag(&mut self, name: &str, on: bool) -> Result<bool> {
        match name {
            "clamp" => {
                self.inst.alu.clamp = on;
                self.wants.long = true;
            }
            "high" if self.encoding.has(Traits::HIGH) => self.inst.interp.high = on,
            "matrix_a_reuse" if self.encoding.has(Traits::REUSE) => self.inst.matrix.reuse[0] = on,
            "matrix_b_reuse" if self.encoding.has(Traits::REUSE) => self.inst.matrix.reuse[1] = on,
            "row_mirror" if on => self.set_dpp(Form::Dpp16, DppControl::RowMirror.pack())?,
            "row_half_mirror" if on => self.set_dpp(Form::Dpp16, DppControl::RowHalfMirror.pack())?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn alu_value(&mut self, name: &str, loc: Loc) -> Result<bool> {
        let encoding = self.encoding;
        let generation = self.target.generation();
        let packed = matches!(encoding.format, Format::Vop3p | Format::Scaled);
        let has_signs = packed && !encoding.is(Flags::MIX) && encoding.traits.neg_mask() != 0;
        let direct = encoding.format == Format::Ldsdir;
        let sources = encoding.shape().source_count();
        self.wants.sdwa |= matches!(name, "dst_sel" | "dst_unused" | "src0_sel" | "src1_sel");
        self.wants.long |= matches!(name, "mul" | "div" | "byte_sel");
        match name {
            "mul" | "div" => {
                self.inst.alu.omod = match (name, self.symbols.integer(self.cursor)?) {
                    _ if self.inst.alu.omod != 0 || packed || encoding.is(Flags::CROSS_LANE) => {
                        return Ok(false);
                    }
                    (_, 1) => 0,
                    ("mul", 2) => 1,
                    ("mul", 4) => 2,
                    ("div", 2) => 3,
                    _ => bail!(loc, "the result can be scaled only by mul:2, mul:4 or div:2"),
                }
            }
            "op_sel" if self.target.has(Feature::Vop3OpSel) => {
                self.wants.op_sel = Some((self.list(name, 1, 1..=4)? as u8, loc))
            }
            "op_sel_hi" if packed && encoding.has(Traits::OP_SEL) => {
                self.inst.alu.op_sel_hi = self.source_bits(name)?
            }
            "neg_lo" if has_signs => self.inst.alu.neg = self.source_bits(name)?,
            "neg_hi" if has_signs => self.inst.alu.abs = self.source_bits(name)?,
            "byte_sel" if encoding.has(Traits::BYTE_SEL) => self.inst.alu.byte_sel = self.small(name, 3)?,
            "bitop3" if encoding.has(Traits::BITOP3) => self.inst.alu.bitop3 = self.small(name, 255)?,
            "scale_sel" if encoding.has(Traits::SCALE_SEL) => {
                self.inst.alu.scale_sel = self.small(name, 15)?
            }
            "dst_sel" if encoding.sdwa_selects_dst() => {
                self.inst.sdwa.dst_sel = self.choice_or_number(name, &symbol::SDWA_SELECTS)?
            }
            "dst_unused" if encoding.sdwa_selects_dst() => {
                self.inst.sdwa.dst_unused = self.choice_or_number(name, &symbol::SDWA_UNUSED)?
            }
            "src0_sel" if sources > 0 => {
                self.inst.sdwa.src_sel[0] = self.choice_or_number(name, &symbol::SDWA_SELECTS)?
            }
            "src1_sel" if sources > 1 => {
                self.inst.sdwa.src_sel[1] = self.choice_or_number(name, &symbol::SDWA_SELECTS)?
            }
            "wait_exp" if encoding.format == Format::Vinterp => {
                self.inst.interp.wait = self.small(name, 7)?
            }
            "wait_vdst" if direct && generation < Generation::Gfx12 => {
                self.inst.interp.wait = self.small(name, 15)?
            }
            "wait_va_vdst" if direct && generation >= Generation::Gfx12 => {
                self.inst.interp.wait = self.small(name, 15)?
            }
            "wait_vm_vsrc" if direct && generation >= Generation::Gfx12 => {
                self.inst.interp.wait_vm_vsrc = self.small(name, 1)? != 0
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn set_dpp(&mut self, form: Form, control: u32) -> Result<()> {
        if self.wants.dpp.replace(form).is_some() {
            bail!(
                self.modifiers.last().map_or(self.start, |last| last.loc),
                "an instruction has only one DPP control"
            );
        }
        self.inst.dpp.ctrl = control;
        Ok(())
    }

    /// Old assemblers wrote the set bit as `bound_ctrl:0`, and before gfx11 that still sets it.
    fn bound_control(&mut self, name: &str) -> Result<bool> {
        Ok(self.small(name, 1)? != 0 || self.target.generation() < Generation::Gfx11)
    }

    fn dpp_value(&mut self, name: &str, loc: Loc) -> Result<bool> {
        let swaps = self.encoding.has(Traits::SWAP_CONTROLS);
        self.wants.long |= swaps;
        match name {
            "bound_ctrl" if swaps => self.inst.alu.op_sel |= u8::from(self.bound_control(name)?) << 1,
            "fi" if swaps => self.inst.alu.op_sel |= self.small(name, 1)?,
            "row_mask" => self.inst.dpp.row_mask = self.small(name, 15)?,
            "bank_mask" => self.inst.dpp.bank_mask = self.small(name, 15)?,
            "bound_ctrl" => self.inst.dpp.bound_ctrl = self.bound_control(name)?,
            "fi" if self.target.generation() >= Generation::Gfx10 => {
                self.inst.dpp.fetch_inactive = self.small(name, 1)? != 0
            }
            "dpp8" => self.list(name, 3, 8..=8).and_then(|lanes| self.set_dpp(Form::Dpp8, lanes))?,
            "quad_perm" => self.list(name, 2, 4..=4).and_then(|lanes| self.set_dpp(Form::Dpp16, lanes))?,
            _ if [1, 15].iter().any(|number| DppControl::from_spelling(name, *number).is_some()) => {
                let number = self.small(name, 31)?;
                let control = DppControl::from_spelling(name, number);
                let control =
                    control.ok_or_else(|| Diagnostic::error(loc, format!("'{name}' cannot be {number}")))?;
                if !control.exists(&self.target) || control.spelling(&self.target).0 != name {
                    return Ok(false);
                }
                self.set_dpp(Form::Dpp16, control.pack())?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The modifiers that go with a DPP control need one.
    pub(super) fn check_dpp_modifiers(&self) -> Result<()> {
        if self.encoding.has(Traits::SWAP_CONTROLS) {
            return Ok(());
        }
        for &Modifier { name, loc } in &self.modifiers {
            match (name, self.wants.dpp) {
                ("row_mask" | "bank_mask" | "bound_ctrl" | "fi", None) => {
                    bail!(loc, "'{name}' needs a DPP control")
                }
                ("row_mask" | "bank_mask" | "bound_ctrl", Some(Form::Dpp8)) => {
                    bail!(loc, "dpp8 does not take '{name}'")
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn matrix_value(&mut self, name: &str) -> Result<bool> {
        let has = |traits| self.encoding.has(traits);
        let side = usize::from(name.starts_with("matrix_b"));
        match name {
            "cbsz" if has(Traits::CBSZ) => self.inst.alu.cbsz = self.small(name, 7)?,
            "abid" if has(Traits::ABID) => self.inst.alu.abid = self.small(name, 15)?,
            "blgp" if has(Traits::BLGP) => self.inst.alu.blgp = self.small(name, 7)?,
            "neg" if has(Traits::BLGP_NEG) => self.inst.alu.blgp = self.source_bits(name)?,
            "index_key" if has(Traits::INDEX_KEY) => self.inst.matrix.index_key = self.small(name, 3)?,
            "matrix_a_fmt" | "matrix_b_fmt" if has(Traits::MATRIX_FORMAT) => {
                self.inst.matrix.format[side] = self.choice_or_number(name, &symbol::MATRIX_FORMATS)?;
            }
            "matrix_a_scale" | "matrix_b_scale" if has(Traits::MATRIX_SCALE) => {
                self.inst.matrix.scale_row[side] = self.choice_or_number(name, &symbol::MATRIX_SCALE_ROWS)?;
            }
            "matrix_a_scale_fmt" | "matrix_b_scale_fmt" if has(Traits::MATRIX_SCALE) => {
                self.inst.matrix.scale_format[side] =
                    self.choice_or_number(name, &symbol::MATRIX_SCALE_FORMATS)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn memory_flag(&mut self, name: &str, on: bool) -> bool {
        let format = self.encoding.format;
        let inst = &mut *self.inst;
        let buffer = self.encoding.is(Flags::BUFFER);
        let image = self.encoding.is(Flags::IMAGE);
        let export = format == Format::Exp;
        let cached = !export && format != Format::Ds;
        let renamed = self.target.has(Feature::ScopeBitsSc0Sc1) && format != Format::Smem;
        let policy = match (name, renamed) {
            ("glc", false) | ("sc0", true) => CachePolicy::GLC,
            ("slc", false) | ("nt", true) => CachePolicy::SLC,
            ("dlc", _) if self.target.generation() >= Generation::Gfx10 => CachePolicy::DLC,
            ("scc", false) | ("sc1", true) if self.target.has(Feature::SccCachePolicy) => CachePolicy::SCC,
            _ => CachePolicy::empty(),
        };
        if !policy.is_empty() {
            inst.mem.cache.set(policy, on);
            return cached && !self.target.has(Feature::ScopedCachePolicy);
        }
        *match name {
            "nv" if cached && (!image || self.target.has(Feature::NonVolatileBit)) => &mut inst.mem.nv,
            "scale_offset" if cached && !buffer && !image => &mut inst.mem.scale_offset,
            "gds" if format == Format::Ds => &mut inst.mem.gds,
            "lds" if self.encoding.has(Traits::LDS) => &mut inst.mem.lds,
            "tfe" if buffer || image => &mut inst.mem.tfe,
            "offen" if buffer => &mut inst.mem.offen,
            "idxen" if buffer => &mut inst.mem.idxen,
            "addr64" if buffer => &mut inst.mem.addr64,
            "unorm" if image => &mut inst.image.unorm,
            "da" if image => &mut inst.image.da,
            "r128" if image => &mut inst.image.r128,
            "a16" if image => &mut inst.image.a16,
            "d16" if image => &mut inst.image.d16,
            "lwe" if image => &mut inst.image.lwe,
            "done" if export => &mut inst.export.done,
            "compr" if export => &mut inst.export.compressed,
            "vm" if export => &mut inst.export.valid_mask,
            "row_en" if export => &mut inst.export.row,
            _ => return false,
        } = on;
        true
    }

    fn memory_value(&mut self, name: &str, loc: Loc) -> Result<bool> {
        let encoding = self.encoding;
        let paired = encoding.has(Traits::TWO_OFFSETS);
        let typed = encoding.format == Format::Mtbuf;
        let hinted = self.target.has(Feature::ScopedCachePolicy) && !encoding.is(Flags::DS | Flags::EXPORT);
        let image =
            encoding.is(Flags::IMAGE) && !image::traces_ray(encoding.op) && !encoding.is(Flags::ACCESSES_LDS);
        match name {
            "offset" if encoding.op == op::DS_SWIZZLE_B32 && self.cursor.eat_call("swizzle") => {
                self.inst.imm = self.swizzle()?.into()
            }
            "inst_offset" if encoding.is(Flags::FLAT) => self.inst.imm = self.offset()?,
            "offset" if !paired && !encoding.is(Flags::IMAGE | Flags::EXPORT) => {
                self.inst.imm = self.offset()?
            }
            "offset0" if paired => self.inst.imm |= i32::from(self.small(name, 255)?),
            "offset1" if paired => self.inst.imm |= i32::from(self.small(name, 255)?) << 8,
            "th" if hinted => self.temporal_hint(loc)?,
            "scope" if hinted => {
                let scopes = [Scope::ComputeUnit, Scope::ShaderEngine, Scope::Device, Scope::System];
                let scope = scopes[usize::from(self.choice_or_number(name, &symbol::SCOPE_NAMES)?)];
                self.inst.mem.cache |= CachePolicy::from_scope(scope);
            }
            "format" | "dfmt" | "nfmt" if typed => return self.buffer_format(name, loc),
            "dmask" if image => self.inst.image.dmask = self.small(name, 15)?,
            "dim" if image && self.target.has(Feature::ImageNamesDimension) => {
                let loc = self.cursor.loc();
                let word = self.cursor.any_word();
                let dim = image::DIMENSIONS
                    .iter()
                    .position(|dim| dim.name == word.strip_prefix("SQ_RSRC_IMG_").unwrap_or(word));
                self.inst.image.dim = dim
                    .ok_or_else(|| Diagnostic::error(loc, "expected a dimension, such as SQ_RSRC_IMG_2D"))?
                    as u8;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn offset(&mut self) -> Result<i32> {
        let range = self.target.offset_range(self.encoding.op);
        Ok(self.symbols.integer_in(
            self.cursor,
            (*range.start()).into()..=(*range.end()).into(),
            "the offset",
        )? as i32)
    }

    fn temporal_hint(&mut self, loc: Loc) -> Result<()> {
        let name = self.cursor.word("a temporal hint, such as TH_LOAD_NT")?;
        let Some((access, hint, system_scope)) = symbol::temporal_hint(name) else {
            if name == "TH_DEFAULT" {
                return Ok(());
            }
            bail!(loc, "unknown temporal hint '{name}'");
        };
        if hint != 0 && access != Access::of(self.encoding) {
            bail!(loc, "'{name}' is for another kind of access");
        }
        self.inst.mem.cache |= CachePolicy::from_bits_retain(hint);
        self.wants.system_scope = system_scope.map(|needed| (needed, loc));
        Ok(())
    }
}
