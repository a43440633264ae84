//! Memory instructions and exports as text.

use super::Printer;
use crate::symbol::{self, Access, ExportTarget};
use crate::{CachePolicy, Feature, Flags, Format, Generation, Immediate, Operand, Role, Traits, image, op};

impl Printer<'_> {
    /// The next operand, unless the instruction does not have it.
    fn present(&mut self, operand: Operand) {
        if !operand.is_none() {
            self.register(operand);
        }
    }

    /// The operand that is loaded, stored, or both.
    fn data(&mut self) {
        self.present(if self.encoding.shape().src[1].is_value() {
            self.inst.src[1]
        } else {
            self.inst.dst[0]
        });
    }

    fn cache_policy(&mut self) {
        let policy = self.inst.cache_policy();
        let text = &mut self.text;
        if self.target.generation() < Generation::Gfx12 {
            let renamed = self.target.has(Feature::ScopeBitsSc0Sc1) && self.encoding.format != Format::Smem;
            let names = if renamed { ["sc0", "nt", "dlc", "sc1"] } else { ["glc", "slc", "dlc", "scc"] };
            for (name, bit) in
                names.iter().zip([CachePolicy::GLC, CachePolicy::SLC, CachePolicy::DLC, CachePolicy::SCC])
            {
                text.flag(name, policy.contains(bit));
            }
            return;
        }
        text.flag("scale_offset", self.inst.mem.scale_offset);
        if policy.hint() != 0 {
            match symbol::temporal_hint_name(Access::of(self.encoding), policy) {
                Some([family, name]) => text.key("th").push(family).push(name),
                None => text.key("th").hex(policy.hint()),
            };
        }
        if policy.intersects(CachePolicy::SCOPE) {
            text.key("scope").choice(&symbol::SCOPE_NAMES, policy.scope() as u8);
        }
        text.flag("nv", self.inst.mem.nv);
    }

    pub(super) fn scalar_memory(&mut self) {
        let inst = self.inst;
        let shape = self.encoding.shape();
        let generation = self.target.generation();
        let has_immediate = matches!(shape.src[1].role, Role::Immediate(_));
        let soffset = if inst.src[3].is_none() { Operand::new(Operand::NULL, 1) } else { inst.src[3] };
        if has_immediate && !matches!(inst.op, op::S_ATC_PROBE | op::S_ATC_PROBE_BUFFER) {
            self.present(inst.src[2]);
            self.next().signed_hex(inst.imm);
            self.register(soffset);
            return self.immediate(Immediate::Int, inst.literal as u16);
        }
        if has_immediate {
            self.immediate(Immediate::Int, inst.literal as u16);
        }
        self.data();
        self.present(inst.src[2]);
        if !shape.src[3].is_value() {
        } else if inst.src[3].is_literal() {
            self.next().hex(inst.literal);
        } else if !inst.src[3].is_none() {
            self.register(soffset);
            if inst.imm != 0 || inst.mem.both_offsets || generation >= Generation::Gfx12 {
                self.text.key("offset").signed_hex(inst.imm);
            }
        } else if inst.imm == 0 && matches!(generation, Generation::Gfx10 | Generation::Gfx11) {
            self.register(soffset);
        } else {
            self.next().signed_hex(if generation < Generation::Gfx8 { inst.imm / 4 } else { inst.imm });
        }
        self.cache_policy();
    }

    pub(super) fn ds(&mut self) {
        let inst = self.inst;
        for operand in [inst.dst[0], inst.src[0], inst.src[1], inst.src[2]] {
            self.present(operand);
        }
        if inst.op == op::DS_SWIZZLE_B32 {
            self.swizzle(inst.imm as u16);
        } else if self.encoding.has(Traits::TWO_OFFSETS) {
            self.text.nonzero("offset0", inst.imm & 0xff).nonzero("offset1", inst.imm >> 8);
        } else {
            self.text.nonzero("offset", inst.imm);
        }
        self.text.flag("gds", inst.mem.gds);
    }

    pub(super) fn flat(&mut self) {
        let inst = self.inst;
        let shape = self.encoding.shape();
        let data_first = self.encoding.has(Traits::LDS_ADDRESS);
        self.present(if data_first { inst.src[1] } else { inst.dst[0] });
        if shape.src[0].is_value() {
            self.register(inst.src[0]);
        }
        if !data_first {
            self.present(inst.src[1]);
        }
        if inst.op == op::TENSOR_SAVE && inst.src[2].is_none() {
            self.register(Operand::new(Operand::NULL, 2));
        } else if shape.src[2].is_value() && self.encoding.format != Format::Flat {
            self.register(inst.src[2]);
        } else {
            self.present(inst.src[2]);
        }
        self.text.nonzero("offset", inst.imm);
        self.cache_policy();
        self.text.flag("lds", inst.mem.lds);
    }

    pub(super) fn buffer(&mut self) {
        let inst = self.inst;
        let shape = self.encoding.shape();
        let mem = self.inst.mem;
        self.data();
        for index in [0, 2, 3] {
            if shape.src[index].is_value() {
                self.register(inst.src[index]);
            }
        }
        if self.encoding.format == Format::Mtbuf {
            self.buffer_format(mem.format);
        }
        self.text.flag("idxen", mem.idxen).flag("offen", mem.offen).flag("addr64", mem.addr64);
        let stores = self.encoding.is(Flags::STORE);
        self.text.nonzero("offset", inst.imm).flag("lds", mem.lds && stores);
        self.cache_policy();
        self.text.flag("lds", mem.lds && !stores).flag("tfe", mem.tfe);
    }

    pub(super) fn image(&mut self) {
        let inst = self.inst;
        let image = self.inst.image;
        let generation = self.target.generation();
        if self.encoding.is(Flags::ACCESSES_LDS) {
            inst.src.into_iter().for_each(|operand| self.present(operand));
            self.text.flag("r128", image.r128);
            return self.cache_policy();
        }
        self.data();
        if image.nsa_count == 0 {
            self.register(inst.src[0]);
        } else {
            self.next().push("[").operand(inst.src[0]);
            for (register, len) in image.nsa.iter().zip(&image::address_parts(inst, self.target)[1..]) {
                self.text.push(", ").operand(Operand::vgpr((*register).into(), *len));
            }
            self.text.push("]");
        }
        self.register(inst.src[2]);
        self.present(inst.src[3]);
        if image.dmask != 0 {
            self.text.key("dmask").hex(image.dmask);
        }
        if generation >= Generation::Gfx10 && !image::traces_ray(inst.op) {
            self.text
                .key("dim")
                .push("SQ_RSRC_IMG_")
                .push(image::DIMENSIONS[usize::from(image.dim & 7)].name);
        }
        self.text.flag("unorm", image.unorm);
        self.cache_policy();
        self.text.flag("r128", image.r128).flag("a16", image.a16).flag("tfe", inst.mem.tfe);
        self.text.flag("lwe", image.lwe).flag("da", image.da).flag("d16", image.d16);
    }

    pub(super) fn export(&mut self) {
        let src = self.inst.src;
        let export = self.inst.export;
        match ExportTarget::decode(export.target, self.target) {
            Some(target) => self.text.push(" ").push(&target.to_string()),
            None => self.text.push(" invalid_target_").decimal(export.target),
        };
        for operand in if export.compressed { [src[0], src[0], src[1], src[1]] } else { src } {
            self.register(operand);
        }
        self.text.flag("done", export.done).flag("compr", export.compressed);
        self.text.flag("vm", export.valid_mask).flag("row_en", export.row);
    }
}
