//! Finds the functions and variables that a module's exported symbols reach, and drops the others.

use wavesmith_ir::{Convention, FunctionId, GlobalId, Init, Linkage, Module, Symbol};

pub struct Reachable {
    /// Each symbol comes after those that it refers to, except within a cycle.
    pub post_order: Vec<Symbol>,
    /// Indexed by [`number`].
    is_reached: Vec<bool>,
    /// Whether anything that is reached refers to a function with a body.
    pub names_definition: bool,
}

/// Numbers the functions first, and then the globals.
fn number(module: &Module, symbol: Symbol) -> usize {
    match symbol {
        Symbol::Function(id) => id.index(),
        Symbol::Global(id) => module.functions.len() + id.index(),
    }
}

/// Whether the symbol stays even if nothing in the module refers to it.
pub fn is_root(module: &Module, symbol: Symbol) -> bool {
    let is_exported = |linkage| matches!(linkage, Linkage::External | Linkage::Weak);
    match symbol {
        Symbol::Function(id) => {
            let function = &module.functions[id.index()];
            function.is_defined()
                && (is_exported(function.linkage) || function.convention == Convention::Kernel)
        }
        Symbol::Global(id) => {
            let global = &module.globals[id.index()];
            global.used || is_exported(global.linkage) && module.defines(symbol)
        }
    }
}

impl Reachable {
    /// A depth-first search, with an explicit stack.
    pub fn of(module: &Module) -> Self {
        let count = module.functions.len() + module.globals.len();
        let mut post_order = Vec::new();
        let mut is_reached = vec![false; count];
        let mut names_definition = false;
        let roots: Vec<Symbol> = module.symbols().filter(|&symbol| is_root(module, symbol)).collect();
        let mut path = vec![(None, roots.into_iter())];
        while let Some((symbol, unvisited)) = path.last_mut() {
            let Some(next) = unvisited.find(|&next| !is_reached[number(module, next)]) else {
                post_order.extend(*symbol);
                path.pop();
                continue;
            };
            let mut references = Vec::new();
            module.each_reference(next, |reference| references.push(reference));
            is_reached[number(module, next)] = true;
            names_definition |=
                references.iter().any(|&it| matches!(it, Symbol::Function(_)) && module.defines(it));
            path.push((Some(next), references.into_iter()));
        }
        Self { post_order, is_reached, names_definition }
    }

    /// Removes every symbol that was not reached, and renumbers the references to the others.
    pub fn drop_the_rest(&self, module: &mut Module) {
        if self.post_order.len() == self.is_reached.len() {
            return;
        }
        let (kept_functions, kept_globals) = self.is_reached.split_at(module.functions.len());
        let function_numbers = retain(&mut module.functions, kept_functions);
        let global_numbers = retain(&mut module.globals, kept_globals);
        let renumbered = |symbol| match symbol {
            Symbol::Function(id) => Symbol::Function(FunctionId(function_numbers[id.index()])),
            Symbol::Global(id) => Symbol::Global(GlobalId(global_numbers[id.index()])),
        };
        for inst in module.functions.iter_mut().flat_map(|function| &mut function.body.insts) {
            if let Some(symbol) = inst.referent() {
                inst.set_referent(renumbered(symbol));
            }
        }
        for global in &mut module.globals {
            if let Init::Data { addresses, .. } = &mut global.init {
                addresses.iter_mut().for_each(|address| address.target = renumbered(address.target));
            }
        }
    }
}

/// Keeps the marked items, and returns the new index of each.
fn retain<T>(items: &mut Vec<T>, is_kept: &[bool]) -> Vec<u32> {
    let mut new_indices = Vec::with_capacity(items.len());
    let mut kept = 0;
    items.retain(|_| {
        let stays = is_kept[new_indices.len()];
        new_indices.push(kept);
        kept += u32::from(stays);
        stays
    });
    items.shrink_to_fit();
    new_indices
}
