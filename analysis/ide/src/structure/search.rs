//! Finds symbols by a part of their name.

use super::{Symbol, SymbolKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundSymbol {
    /// Without its children.
    pub symbol: Symbol,
    /// The name of the symbol around it.
    pub container: Option<String>,
    pub rank: Rank,
}

/// The better match is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(Fit, SymbolKind);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    Start,
    Inside,
    Scattered,
}

pub(super) fn search(outline: Vec<Symbol>, query: &str) -> Vec<FoundSymbol> {
    let mut found = Vec::new();
    search_among(outline, None, &query.trim().to_lowercase(), &mut found);
    found
}

fn search_among(symbols: Vec<Symbol>, container: Option<&str>, query: &str, found: &mut Vec<FoundSymbol>) {
    for mut symbol in symbols {
        let (name, children) = (symbol.name.clone(), std::mem::take(&mut symbol.children));
        if let Some(fit) = fit(&name.to_lowercase(), query) {
            let (rank, container) = (Rank(fit, symbol.kind), container.map(str::to_owned));
            found.push(FoundSymbol { symbol, container, rank });
        }
        search_among(children, Some(&name), query, found);
    }
}

fn fit(name: &str, query: &str) -> Option<Fit> {
    let mut letters = name.chars();
    match name.find(query) {
        Some(0) if name == query => Some(Fit::Whole),
        Some(0) => Some(Fit::Start),
        Some(_) => Some(Fit::Inside),
        None => query.chars().all(|wanted| letters.any(|it| it == wanted)).then_some(Fit::Scattered),
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture;

    #[test]
    fn closer_matches_rank_first() {
        let names = ["other", "s_u_m", "presum", "Sums", "sum", "mus"];
        let (snapshot, file) =
            fixture::file(&names.map(|it| format!("fun {it} () : {{}} = {{ {{}} }}\n")).concat());
        let mut found = snapshot.search_symbols(file, "sUm");
        found.sort_by_key(|it| it.rank);
        assert_eq!(
            found.iter().map(|it| &it.symbol.name).collect::<Vec<_>>(),
            ["sum", "Sums", "presum", "s_u_m"]
        );
    }
}
