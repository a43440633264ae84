//! The symbols of a file, and the values of expressions over them.
//!
//! No instruction changes size, so a label's offset is known as soon as it is read. Only
//! expressions that name an address or a later symbol are kept, and evaluated at the end.

use rustc_hash::FxHashMap;
use wavesmith_isa::Os;
use wavesmith_isa::Target;
use wavesmith_object::{Binding, RelocationKind, SectionId, SymbolKind, Visibility};
use wavesmith_support::{Diagnostic, Loc, Result, bail, id};

use crate::operator::Operator;

id! {
    pub struct NameId = "name"
}
id! {
    pub struct NodeId = "node"
}

/// The depth of expressions, through the symbols that they name.
const MAX_DEPTH: u32 = 400;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Expr {
    Constant(i64),
    Later(NodeId),
}

#[derive(Clone, Copy)]
pub enum Node {
    Symbol(NameId, Option<RelocationKind>),
    Binary(Operator, Expr, Expr),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Definition {
    Undefined,
    Label(SectionId, u64),
    Variable(Expr),
    /// LDS of this alignment, which the driver places.
    Lds(u64),
}

pub struct Entry {
    pub name: String,
    pub definition: Definition,
    /// Where it is defined or, until then, first named.
    pub loc: Loc,
    pub binding: Option<Binding>,
    pub visibility: Visibility,
    pub kind: SymbolKind,
    pub size: Option<(Expr, Loc)>,
}

impl Entry {
    /// Whether it stays out of the object's symbol table.
    pub fn is_temporary(&self) -> bool {
        self.name.starts_with(".L") && self.binding.is_none_or(|binding| binding == Binding::Local)
    }
}

/// `plus - minus + constant`, where the first two are labels or undefined.
#[derive(Clone, Copy, Default)]
pub struct Value {
    pub plus: Option<NameId>,
    pub minus: Option<NameId>,
    pub constant: i64,
    pub specifier: Option<RelocationKind>,
}

impl Value {
    fn constant(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn as_constant(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.constant)
    }
}

pub struct Symbols {
    pub target: Target,
    pub os: Os,
    /// What earlier pieces of inline assembly have set.
    pub inherited: FxHashMap<String, i64>,
    /// The value of `.`.
    pub here: (SectionId, u64),
    pub entries: Vec<Entry>,
    by_name: FxHashMap<String, NameId>,
    nodes: Vec<Node>,
    /// The value of each node and when it was found, so that shared ones are evaluated once.
    cache: Vec<(u64, Value)>,
    /// Counts definitions, each of which may change a value.
    epoch: u64,
    /// How often each numbered label, such as `1:`, has been defined.
    numbered: FxHashMap<u64, u32>,
}

impl Symbols {
    pub fn new(target: Target, os: Os) -> Self {
        Self {
            target,
            os,
            inherited: FxHashMap::default(),
            here: (SectionId::TEXT, 0),
            entries: Vec::new(),
            by_name: FxHashMap::default(),
            nodes: Vec::new(),
            cache: Vec::new(),
            epoch: 1,
            numbered: FxHashMap::default(),
        }
    }

    /// The inherited numbers, with this text's changes to them.
    pub fn take_numbers(&mut self) -> FxHashMap<String, i64> {
        let mut numbers = std::mem::take(&mut self.inherited);
        for id in (0..self.entries.len()).map(NameId::new) {
            let value = match self[id].definition {
                Definition::Undefined => continue,
                Definition::Variable(expr) => self.known(expr),
                Definition::Label(..) | Definition::Lds(_) => None,
            };
            match value {
                Some(value) => numbers.insert(self[id].name.clone(), value),
                None => numbers.remove(&self[id].name),
            };
        }
        numbers
    }

    pub fn find(&self, name: &str) -> Option<NameId> {
        self.by_name.get(name).copied()
    }

    pub fn intern(&mut self, name: &str, loc: Loc) -> NameId {
        self.find(name).unwrap_or_else(|| {
            let id = self.add(name, Definition::Undefined, loc);
            self.by_name.insert(name.into(), id);
            id
        })
    }

    fn add(&mut self, name: &str, definition: Definition, loc: Loc) -> NameId {
        let (visibility, kind) = Default::default();
        self.entries.push(Entry {
            name: name.into(),
            definition,
            loc,
            binding: None,
            visibility,
            kind,
            size: None,
        });
        NameId::new(self.entries.len() - 1)
    }

    /// Only a variable can be defined again, and only as a variable.
    pub fn define(&mut self, id: NameId, definition: Definition, loc: Loc) -> Result<()> {
        let entry = &mut self[id];
        match (entry.definition, definition) {
            (Definition::Undefined, _) | (Definition::Variable(_), Definition::Variable(_)) => {}
            _ => {
                let error = Diagnostic::error(loc, format!("'{}' is already defined", entry.name));
                return Err(error.note(entry.loc, "it was defined here"));
            }
        }
        entry.definition = definition;
        entry.loc = loc;
        self.epoch += 1;
        Ok(())
    }

    pub fn define_label(&mut self, id: NameId, loc: Loc) -> Result<()> {
        self.define(id, Definition::Label(self.here.0, self.here.1), loc)
    }

    /// The last label called `number`, or the next.
    pub fn numbered_label(&mut self, number: u64, next: bool, loc: Loc) -> NameId {
        let count = self.numbered.get(&number).copied().unwrap_or(0) + u32::from(next);
        self.intern(&format!(".L{number} #{count}"), loc)
    }

    pub fn define_numbered_label(&mut self, number: u64, loc: Loc) -> Result<()> {
        let id = self.numbered_label(number, true, loc);
        *self.numbered.entry(number).or_default() += 1;
        self.define_label(id, loc)
    }

    pub fn node(&mut self, node: Node) -> Expr {
        self.nodes.push(node);
        self.cache.push((0, Value::default()));
        Expr::Later(NodeId::new(self.nodes.len() - 1))
    }

    /// A use of a symbol. A variable means its present value, whatever it is set to later.
    pub fn reference(&mut self, id: NameId, specifier: Option<RelocationKind>) -> Expr {
        match (self[id].definition, specifier) {
            (Definition::Variable(value), None) => value,
            _ => self.node(Node::Symbol(id, specifier)),
        }
    }

    pub fn dot(&mut self, loc: Loc) -> Expr {
        let id = self.add(".L.", Definition::Label(self.here.0, self.here.1), loc);
        self.node(Node::Symbol(id, None))
    }

    /// The number that `expr` is, if the symbols so far decide that.
    #[inline]
    pub fn known(&mut self, expr: Expr) -> Option<i64> {
        match expr {
            Expr::Constant(value) => Some(value),
            Expr::Later(_) => self.evaluate(expr, Loc::NONE).ok()?.as_constant(),
        }
    }

    /// The number that `expr` must be by now.
    pub fn absolute(&mut self, expr: Expr, loc: Loc) -> Result<i64> {
        let value = self.evaluate(expr, loc)?;
        value.as_constant().ok_or_else(|| self.not_a_number(&value, loc))
    }

    #[cold]
    pub fn not_a_number(&self, value: &Value, loc: Loc) -> Box<Diagnostic> {
        let named = || value.plus.iter().chain(&value.minus).map(|id| &self[*id]);
        let message = match named().find(|entry| entry.definition == Definition::Undefined) {
            Some(entry) => format!("a number is needed here, but '{}' is not defined", entry.name),
            None => "a number is needed here, but this is an address".into(),
        };
        Diagnostic::error(loc, message)
    }

    pub fn evaluate(&mut self, expr: Expr, loc: Loc) -> Result<Value> {
        self.evaluate_within(expr, loc, MAX_DEPTH)
    }

    fn evaluate_within(&mut self, expr: Expr, loc: Loc, depth: u32) -> Result<Value> {
        let id = match expr {
            Expr::Constant(value) => return Ok(Value::constant(value)),
            Expr::Later(id) if self.cache[id.index()].0 == self.epoch => return Ok(self.cache[id.index()].1),
            Expr::Later(_) if depth == 0 => {
                bail!(
                    loc,
                    "this expression is defined in terms of itself, or is more than {MAX_DEPTH} operations deep"
                )
            }
            Expr::Later(id) => id,
        };
        let value = match self.nodes[id.index()] {
            Node::Symbol(name, specifier) => match self[name].definition {
                Definition::Variable(inner) => {
                    let value = self.evaluate_within(inner, loc, depth - 1)?;
                    match (value.as_constant(), specifier) {
                        (Some(whole), Some(RelocationKind::Abs32Lo)) => Value::constant(whole & 0xffff_ffff),
                        (Some(whole), Some(RelocationKind::Abs32Hi)) => Value::constant(whole >> 32),
                        _ => Value { specifier: specifier.or(value.specifier), ..value },
                    }
                }
                _ => Value { plus: Some(name), specifier, ..Value::default() },
            },
            Node::Binary(operator, left, right) => {
                let left = self.evaluate_within(left, loc, depth - 1)?;
                let right = self.evaluate_within(right, loc, depth - 1)?;
                self.combine(operator, left, right, loc)?
            }
        };
        self.cache[id.index()] = (self.epoch, value);
        Ok(value)
    }

    fn combine(&self, operator: Operator, left: Value, mut right: Value, loc: Loc) -> Result<Value> {
        if let (Some(left), Some(right)) = (left.as_constant(), right.as_constant()) {
            return operator.apply(left, right, loc).map(Value::constant);
        }
        if operator == Operator::Subtract && right.specifier.is_none() {
            right = Value {
                plus: right.minus,
                minus: right.plus,
                constant: right.constant.wrapping_neg(),
                ..right
            };
        } else if operator != Operator::Add {
            return Err(self.not_a_number(if left.as_constant().is_none() { &left } else { &right }, loc));
        }
        let mut plus = [left.plus, right.plus];
        let mut minus = [left.minus, right.minus];
        let mut constant = left.constant.wrapping_add(right.constant);
        let specifier = left.specifier.or(right.specifier);
        for (a, b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let distance = plus[a].zip(minus[b]).and_then(|(a, b)| self.distance(a, b));
            if let Some(distance) = distance
                && specifier.is_none()
            {
                plus[a] = None;
                minus[b] = None;
                constant = constant.wrapping_add(distance);
            }
        }
        if plus[0].and(plus[1]).or(minus[0].and(minus[1])).is_some() {
            return Err(self.not_a_number(&right, loc));
        }
        Ok(Value { plus: plus[0].or(plus[1]), minus: minus[0].or(minus[1]), constant, specifier })
    }

    fn distance(&self, to: NameId, from: NameId) -> Option<i64> {
        match (self[to].definition, self[from].definition) {
            (Definition::Label(a, to), Definition::Label(b, from)) if a == b => {
                Some(to.wrapping_sub(from) as i64)
            }
            _ => None,
        }
    }
}

impl std::ops::Index<NameId> for Symbols {
    type Output = Entry;

    fn index(&self, id: NameId) -> &Entry {
        &self.entries[id.index()]
    }
}

impl std::ops::IndexMut<NameId> for Symbols {
    fn index_mut(&mut self, id: NameId) -> &mut Entry {
        &mut self.entries[id.index()]
    }
}
