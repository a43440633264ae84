//! Statements.

use rustc_hash::FxHashMap;
use wavesmith_ir::{Block, Opcode, Unroll, Value};
use wavesmith_support::Result;

use super::attributes::{Attributes, unrolling};
use super::function::Label;
use super::{At, Expr, Form, Parser, Place};
use crate::flags::Severity;
use crate::types::{Scalar, Shape, Ty};

pub struct Switch {
    ty: Scalar,
    cases: Vec<(Block, Value)>,
    /// Where each value has its case; none stands for `default`.
    seen: FxHashMap<Option<u64>, At>,
    default: Block,
}

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Result<()> {
        let unroll = self.statement_prefix()?;
        let at = self.at();
        self.locate(at);
        match self.take().text() {
            ";" => Ok(()),
            "{" => {
                let outer = self.contraction;
                let result =
                    self.nested(|parser| parser.scoped(|parser| parser.until_brace(Self::statement)));
                self.contraction = outer;
                result
            }
            "if" => self.if_statement(),
            "while" => self.scoped(|parser| parser.loop_statement(unroll, false)),
            "for" => self.scoped(|parser| parser.loop_statement(unroll, true)),
            "do" => self.do_statement(unroll),
            "switch" => self.switch_statement(),
            "return" => self.return_statement(at),
            "asm" => self.asm_statement(),
            keyword @ ("break" | "continue" | "goto") => {
                let target = match keyword {
                    "break" => self.function.break_target,
                    "continue" => self.function.continue_target,
                    _ => self.label()?.block,
                };
                if target.is_none() {
                    return Err(self.error(at, format!("`{keyword}` is not in a loop")));
                }
                self.code.jump(target, &[]);
                self.expect(";")
            }
            keyword => {
                self.pos = at as usize;
                match keyword {
                    "__contract" => self.contraction_pragma(),
                    // A label may stand at the end of a block.
                    "}" if self.tokens[self.pos - 1].is(":") => Ok(()),
                    _ if matches!(keyword, "static_assert" | "using") || self.at_type() => self.declaration(),
                    _ => self.discarded_expression().and_then(|()| self.expect(";")),
                }
            }
        }
    }

    /// Reads the labels, pragmas and attributes before a statement; gives what they ask of a loop.
    fn statement_prefix(&mut self) -> Result<Unroll> {
        let mut attributes = Attributes::default();
        loop {
            let at = self.at();
            match self.peek().text() {
                "case" | "default" => self.case_label()?,
                "__unroll" => {
                    self.pos += 1;
                    self.expect("(")?;
                    attributes.unroll = self
                        .list(")", Self::count)?
                        .first()
                        .map_or(Unroll::Full, |&count| unrolling(count.max(1)));
                }
                "__attribute__" | "[" => {
                    self.attributes(&mut attributes)?;
                    if !matches!(self.peek().text(), "for" | "while" | "do" | ";" | "{") {
                        self.pos = at as usize;
                        return Ok(attributes.unroll);
                    }
                }
                "" if self.peek().is_identifier() && self.peek_second().is(":") => {
                    let label = self.label()?;
                    let (block, is_repeated) = (label.block, std::mem::replace(&mut label.is_defined, true));
                    if is_repeated {
                        return Err(self.error(at, "this label is defined twice"));
                    }
                    self.pos += 1;
                    self.code.begin(block);
                }
                _ => return Ok(attributes.unroll),
            }
        }
    }

    fn label(&mut self) -> Result<&mut Label> {
        let (first_use, name) = (self.at(), self.identifier()?);
        Ok(self.function.labels.entry(name).or_insert_with(|| Label {
            block: self.code.body.add_block(),
            first_use,
            is_defined: false,
        }))
    }

    fn substatement(&mut self) -> Result<()> {
        if self.peek().is("{") {
            self.statement()
        } else {
            self.nested(|parser| parser.scoped(Self::statement))
        }
    }

    fn branch_on_expression(&mut self, yes: Block, no: Block) -> Result<()> {
        let condition = self.expression().and_then(|condition| self.truth(condition))?;
        self.code.branch(condition, yes, no);
        Ok(())
    }

    /// A chain of `else if` is read in a loop, so its length has no limit.
    fn if_statement(&mut self) -> Result<()> {
        let [end] = self.code.blocks();
        loop {
            let [yes, no] = self.code.blocks();
            self.eat("constexpr");
            self.expect("(")?;
            self.branch_on_expression(yes, no)?;
            self.expect(")")?;
            self.code.begin(yes);
            self.substatement()?;
            if self.code.is_open() {
                self.code.jump(end, &[]);
            }
            self.code.begin(no);
            if !self.eat("else") {
                break;
            }
            if !self.eat("if") {
                self.substatement()?;
                break;
            }
        }
        self.code.begin(end);
        Ok(())
    }

    fn body_with_targets(&mut self, break_target: Block, continue_target: Block) -> Result<()> {
        let outer = (self.function.break_target, self.function.continue_target);
        (self.function.break_target, self.function.continue_target) = (break_target, continue_target);
        let result = self.substatement();
        (self.function.break_target, self.function.continue_target) = outer;
        result
    }

    fn loop_statement(&mut self, unroll: Unroll, is_for: bool) -> Result<()> {
        let [head, step, body, end] = self.code.blocks();
        self.code.body.blocks[head.index()].unroll = unroll;
        self.expect("(")?;
        if is_for && self.at_type() {
            self.declaration()?;
        } else if is_for && !self.eat(";") {
            self.discarded_expression().and_then(|()| self.expect(";"))?;
        }
        self.code.begin(head);
        if is_for && self.peek().is(";") {
            self.code.jump(body, &[]);
        } else {
            self.branch_on_expression(body, end)?;
        }
        self.code.begin(step);
        if is_for && self.expect(";").map(|()| !self.peek().is(")"))? {
            self.discarded_expression()?;
        }
        self.expect(")")?;
        self.code.jump(head, &[]);
        self.code.begin(body);
        self.body_with_targets(end, step)?;
        self.code.jump(step, &[]);
        self.code.begin(end);
        Ok(())
    }

    fn do_statement(&mut self, unroll: Unroll) -> Result<()> {
        let [body, test, end] = self.code.blocks();
        self.code.body.blocks[body.index()].unroll = unroll;
        self.code.begin(body);
        self.body_with_targets(end, test)?;
        self.code.begin(test);
        self.expect("while")?;
        self.expect("(")?;
        self.branch_on_expression(body, end)?;
        self.code.begin(end);
        self.expect(")").and_then(|()| self.expect(";"))
    }

    /// The block that dispatches is filled after the body, when the cases are known.
    fn switch_statement(&mut self) -> Result<()> {
        self.expect("(")?;
        let selector = self.expression()?;
        let ty = self.integer_type(selector)?.promoted();
        let value = self.converted(selector, ty.into())?;
        self.expect(")")?;
        let [dispatch, end] = self.code.blocks();
        self.code.jump(dispatch, &[]);
        let outer = self.function.switch.replace(Switch {
            ty,
            cases: Vec::new(),
            seen: FxHashMap::default(),
            default: end,
        });
        let result = self.body_with_targets(end, self.function.continue_target);
        let switch = std::mem::replace(&mut self.function.switch, outer).expect("it was set above");
        self.code.jump(end, &[]);
        self.code.begin(dispatch);
        self.code.terminate(
            Opcode::Switch,
            &[value],
            &[&[(switch.default, Value::NONE)], &switch.cases[..]].concat(),
            &[],
        );
        self.code.begin(end);
        result
    }

    fn case_label(&mut self) -> Result<()> {
        let at = self.at();
        let ty = self
            .function
            .switch
            .as_ref()
            .map(|switch| switch.ty)
            .ok_or_else(|| self.error(at, "this is not in a `switch`"))?;
        let mut value = None;
        if self.take().is("case") {
            let (found, bits) = self.integer_constant()?;
            let constant = Expr::value(found, at, self.code.constant(found.ir(), bits));
            value = Some(self.converted(constant, ty.into())?);
        }
        self.expect(":")?;
        let ([block], switch) =
            (self.code.blocks(), self.function.switch.as_mut().expect("it was found above"));
        if let Some(earlier) = switch.seen.insert(value.and_then(|value| self.code.body.constant(value)), at)
        {
            return Err(self
                .error(at, "this case is given twice")
                .note(self.tokens[earlier as usize].loc, "it was given here"));
        }
        match value {
            Some(value) => switch.cases.push((block, value)),
            None => switch.default = block,
        }
        self.code.begin(block);
        Ok(())
    }

    fn return_statement(&mut self, at: At) -> Result<()> {
        let ty = self.function.result.unwrap_or(Ty::VOID);
        let value = match self.peek().text() {
            ";" => Expr::void(at),
            "{" if self.is_hip() => self.compound_literal(ty, at)?,
            _ => self.expression()?,
        };
        let mut results = None;
        match (ty.is_void(), value.ty.is_void()) {
            (true, true) => {}
            (true, false) => self.warn(
                "return-mismatch",
                Severity::Error,
                *self.error(at, "this function returns nothing"),
            ),
            (false, true) => return Err(self.type_error(at, "this function must return {}", ty)),
            _ if matches!((ty.shape, value.form), (Shape::Reference(_), Form::Value(_))) => {
                return Err(
                    self.error(value.at, "this would return a reference to a temporary; `?:` gives one too")
                );
            }
            _ if ty.is_record() => {
                let value = self.convert(value, ty)?;
                self.store(ty, Place::new(self.function.result_address, self.types.align(ty)), value)?;
            }
            _ => results = Some(self.argument(value, ty)?),
        }
        self.code.terminate(Opcode::Return, results.as_slice(), &[], &[]);
        self.expect(";")
    }
}
