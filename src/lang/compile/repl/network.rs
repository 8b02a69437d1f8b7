//! Which topology a session runs on.

use super::{Entry, Transcript};
use crate::base::source::Span;
use crate::lang::compile::Unit;
use crate::lang::compile::emitter::Setting;
use crate::lang::compile::functions::Work;
use crate::lang::compile::globals::Globals;
use crate::lang::syntax::ast::{Expr, Item};

pub struct Offer<'t> {
    pub name: Option<String>,
    pub body: &'t Expr,
    /// From the `topology` keyword to the end of the block.
    pub span: Span,
    /// The module in which the body's names are resolved.
    pub scope: usize,
    /// The module of the file that offers this topology, and its index among that file's. `None` if an input has it.
    pub through: Option<(usize, usize)>,
    /// Whether the topology was entered since the last restart.
    is_new: bool,
}

fn offer(item: &Item, scope: usize, is_new: bool) -> Option<Offer<'_>> {
    let Item::Topology { name, body, keyword } = item else { return None };
    let name = name.as_ref().map(|name| name.text.clone());
    Some(Offer { name, body, span: keyword.to(body.span), scope, through: None, is_new })
}

/// The available topologies, the default first: the topology file's, the inputs' from the newest, then the imports'.
pub fn offers<'t>(globals: &Globals<'t>, entries: &'t [Entry], file: Option<usize>, restart: usize) -> Vec<Offer<'t>> {
    let of_file = |file: usize, alias: Option<&'t str>| {
        globals.topologies(file).into_iter().enumerate().filter_map(move |(position, (name, (module, item)))| {
            let name = match (alias, name) {
                (Some(alias), Some(name)) => Some(format!("{alias}.{name}")),
                (alias, name) => name.or(alias.map(str::to_string)),
            };
            Some(Offer {
                name,
                through: Some((file, position)),
                ..offer(&globals.modules[module].items[item], module, false)?
            })
        })
    };
    let own = entries.iter().enumerate().rev().flat_map(|(index, entry)| {
        let scope = entries[index.max(restart.saturating_sub(1))].scope;
        entry.contents.items.iter().filter_map(move |item| offer(item, scope, index >= restart))
    });
    let imports = entries.iter().flat_map(|entry| &entry.contents.imports);
    let imported = imports.flat_map(|(file, alias)| of_file(*file, alias.as_ref().map(|alias| alias.text.as_str())));
    file.into_iter().flat_map(|file| of_file(file, None)).chain(own).chain(imported).collect()
}

/// The offer that the transcript asks for.
pub fn choose<'o, 't>(unit: &mut Unit, offers: &'o [Offer<'t>], transcript: &Transcript) -> Option<&'o Offer<'t>> {
    let wanted = &transcript.topology_name;
    let chosen = offers.iter().find(|offer| wanted.is_none() || offer.name == *wanted);
    if let (Some(name), None) = (wanted, chosen) {
        unit.errors
            .push(crate::lang::library::no_topology(name, offers.iter().filter_map(|offer| offer.name.as_ref())));
    }
    chosen
}

/// Queues the topology for compilation if it is the `chosen` one, or is newly entered and so has to report its errors.
pub fn enqueue<'t>(unit: &mut Unit<'t>, offer: &Offer<'t>, chosen: Option<&Offer>) {
    let is_chosen = chosen.is_some_and(|chosen| std::ptr::eq(chosen, offer));
    if is_chosen || offer.is_new {
        let function = unit.enqueue("topology", offer.scope, Setting::Topology, Work::Body(offer.body));
        unit.code.topologies.extend(is_chosen.then(|| (offer.name.clone(), function)));
    }
}
