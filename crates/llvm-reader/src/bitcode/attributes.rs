//! The attributes of parameters and results.

use super::parser::Parser;
use crate::lower::attributes::ParamAttributes;

const ALIGN: u64 = 1;
const BY_VALUE: u64 = 3;
const IN_REGISTER: u64 = 5;
const NO_ALIAS: u64 = 9;
const READ_NONE: u64 = 20;
const READ_ONLY: u64 = 21;
const SIGN_EXTEND: u64 = 24;
const ZERO_EXTEND: u64 = 34;
const BY_REFERENCE: u64 = 69;
const ELEMENT_TYPE: u64 = 77;

impl Parser<'_, '_> {
    pub(super) fn param_attributes(&self, list: u64, index: usize) -> ParamAttributes {
        self.value_attributes(list, index as u64 + 1)
    }

    pub(super) fn result_attributes(&self, list: u64) -> ParamAttributes {
        self.value_attributes(list, 0)
    }

    fn value_attributes(&self, list: u64, subject: u64) -> ParamAttributes {
        let mut attributes = ParamAttributes::default();
        for &(kind, value) in self.attributes.numbered(list, subject) {
            match kind {
                ALIGN => attributes.align = Some(1 << value.trailing_zeros().min(31)),
                BY_VALUE => attributes.byval = self.ty(value).ok(),
                BY_REFERENCE => attributes.byref = self.ty(value).ok(),
                ELEMENT_TYPE => attributes.element_type = self.ty(value).ok(),
                IN_REGISTER => attributes.param.inreg = true,
                NO_ALIAS => attributes.param.noalias = true,
                READ_NONE | READ_ONLY => attributes.param.readonly = true,
                SIGN_EXTEND => attributes.param.sign_extend = true,
                ZERO_EXTEND => attributes.param.zero_extend = true,
                _ => {}
            }
        }
        attributes
    }
}
