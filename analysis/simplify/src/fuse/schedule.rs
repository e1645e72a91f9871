//! Picks the statements of one body to merge, and finds the place for the result.
//!
//! Of the statements between the two, those that must follow the first move below the merged one, and
//! the others stay above it. If the second must follow one that moves, there is no such place.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use ir::*;
use itertools::Itertools;

use super::aliases::Aliases;
use super::merge::merge;
use super::node::{Node, shape};
use super::refusal::Refusal;
use crate::Pass;
use crate::context::Context;

/// These keep the time linear: how many statements back a partner may be, how many SOACs of the same
/// width are tried as neighbours, and how many become one in a run.
const MAX_DISTANCE: usize = 2000;
const MAX_NEIGHBOURS: usize = 8;
const MAX_PARTS: usize = 128;
/// Each merge goes through all inputs and results, so a SOAC with more than this takes in no other.
const MAX_INPUTS_AND_RESULTS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Vertical,
    Horizontal,
    /// Only histograms and scatters.
    HorizontalWrites,
}

/// Returns whether it merged anything.
pub(super) fn run(
    cx: &mut Context<'_>,
    aliases: &Aliases,
    body: &mut Body,
    is_constants: bool,
    sweeps: &[Direction],
) -> bool {
    let before = body.stms.len();
    let mut schedule = Schedule::new(cx, aliases, body, is_constants);
    sweeps.iter().for_each(|&direction| schedule.sweep(direction));
    body.stms = schedule.finish();
    body.stms.len() < before
}

struct Schedule<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    aliases: &'a Aliases,
    /// During a sweep, the statements so far.
    nodes: Vec<Node>,
    /// The position of the statement that binds each result of a SOAC.
    producers: TagMap<usize>,
    /// The statements that use each result of a SOAC, by their keys. The body's results count as the last.
    users: TagMap<BTreeMap<usize, OwnerId>>,
}

impl<'a, 'cx> Schedule<'a, 'cx> {
    fn new(cx: &'a mut Context<'cx>, aliases: &'a Aliases, body: &Body, is_constants: bool) -> Self {
        let nodes = Node::all(cx, aliases, body, is_constants);
        let results = nodes.iter().filter(|node| node.shape.is_some()).flat_map(Node::binds);
        let mut users: TagMap<BTreeMap<usize, OwnerId>> = results.map(|tag| (tag, BTreeMap::new())).collect();
        let mut add =
            |tag: Tag, key: usize, user: OwnerId| _ = users.get_mut(&tag).map(|it| it.insert(key, user));
        for node in &nodes {
            node.uses.iter().for_each(|&tag| add(tag, node.key, node.stm.id));
        }
        for_each_name(&body.results[..], |name| add(name.tag, nodes.len(), OwnerId::NONE));
        Schedule { cx, aliases, nodes, producers: TagMap::default(), users }
    }

    fn sweep(&mut self, direction: Direction) {
        self.producers.clear();
        for node in std::mem::take(&mut self.nodes) {
            let mut position = self.nodes.len();
            self.push(node);
            while let Some(merged) = self
                .partners(position, direction)
                .into_iter()
                .find_map(|(first, links)| self.try_pair(first, position, &links))
            {
                position = merged;
            }
        }
    }

    fn finish(self) -> Vec<Arc<Stm>> {
        for Node { stm, absorbed, .. } in &self.nodes {
            let is_wanted = |name: &Name| self.users.get(&name.tag).is_some_and(|users| !users.is_empty());
            let names = stm.pattern.iter().map(|binding| binding.name);
            if let Some(host) = names.min_by_key(|name| (!is_wanted(name), absorbed.contains_key(name))) {
                for (&name, &is_link) in absorbed.iter().filter(|&(&name, _)| name != host) {
                    let rule = if is_link { "vertical fusion" } else { "horizontal fusion" };
                    self.cx.record.fused(name, host, rule);
                }
            }
        }
        self.nodes.into_iter().map(|node| node.stm).collect()
    }

    fn push(&mut self, node: Node) {
        if node.shape.is_some() {
            self.producers.extend(node.binds().map(|tag| (tag, self.nodes.len())));
        }
        self.nodes.push(node);
    }

    /// The earlier statements that are worth trying, the nearest first, each with the inputs that it gives.
    fn partners(&self, position: usize, direction: Direction) -> Vec<(usize, Vec<Name>)> {
        let node = &self.nodes[position];
        let Some((soac, shape @ (_, is_screma))) = node.soac().zip(node.shape) else { return Vec::new() };
        let producers =
            soac.arrays.iter().filter_map(|&array| Some((*self.producers.get(&array.tag)?, array)));
        let mut links = producers.into_group_map();
        match direction {
            Direction::Vertical => links.into_iter().sorted_by_key(|&(first, _)| Reverse(first)).collect(),
            Direction::HorizontalWrites if is_screma => Vec::new(),
            Direction::Horizontal | Direction::HorizontalWrites => {
                let earlier = (0..position).rev().take(MAX_DISTANCE);
                let alike = earlier.filter(|&other| self.nodes[other].shape == Some(shape));
                alike
                    .take(MAX_NEIGHBOURS)
                    .map(|other| (other, links.remove(&other).unwrap_or_default()))
                    .collect()
            }
        }
    }

    /// Returns the position of the merged statement.
    fn try_pair(&mut self, first: usize, second: usize, links: &[Name]) -> Option<usize> {
        (self.cx.cancel)();
        let outcome = self.fuse(first, second, links);
        for &link in links {
            let refused = outcome.err().map(|refusal| refusal.in_words(&self.nodes[second].stm));
            self.cx.record.refuse(link, Pass::Fuse, refused);
        }
        outcome.ok()
    }

    fn fuse(&mut self, first: usize, second: usize, links: &[Name]) -> Result<usize, Refusal> {
        let moves_down = self.followers(first, second)?;
        let (producer, consumer) = (&self.nodes[first], &self.nodes[second]);
        let links: TagSet = links.iter().map(|link| link.tag).collect();
        let other_user = |name: Name| {
            let is_the_link = |key: usize| key == consumer.key && links.contains(&name.tag);
            self.users.get(&name.tag)?.iter().find(|&(&key, _)| !is_the_link(key)).map(|(_, &user)| user)
        };
        let stm = merge(self.cx, &producer.stm, &consumer.stm, &other_user)?;

        let after = self.nodes.split_off(second + 1);
        let mut between = self.nodes.split_off(first);
        let (producer, consumer) = (between.remove(0), between.remove(second - first - 1));
        let merged = self.merged_node(producer, consumer, stm, &links);
        let (below, above): (Vec<_>, Vec<_>) =
            between.into_iter().zip(moves_down).partition(|&(_, moves)| moves);
        above.into_iter().for_each(|(node, _)| self.push(node));
        let position = self.nodes.len();
        self.push(merged);
        below.into_iter().map(|(node, _)| node).chain(after).for_each(|node| self.push(node));
        Ok(position)
    }

    /// For each statement between the two, whether it must stay after the first.
    fn followers(&self, first: usize, second: usize) -> Result<Vec<bool>, Refusal> {
        let (producer, consumer) = (&self.nodes[first], &self.nodes[second]);
        if second - first > MAX_DISTANCE {
            return Err(Refusal::TooFar);
        }
        let is_full = |node: &Node| {
            node.stm.pattern.len() + node.soac().map_or(0, |soac| soac.arrays.len()) > MAX_INPUTS_AND_RESULTS
        };
        if producer.parts + consumer.parts > MAX_PARTS || is_full(producer) || is_full(consumer) {
            return Err(Refusal::TooLarge);
        }
        if consumer.reads_everything || producer.binds().any(|tag| consumer.uses_whole.contains(&tag)) {
            return Err(Refusal::UsedWhole);
        }
        let memory = |tag: &Tag| self.aliases.memory(*tag);
        let results: TagSet = producer.binds().collect();
        let inputs: TagSet = producer.uses.iter().map(memory).collect();
        if consumer.consumes.iter().any(|consumed| inputs.contains(consumed)) {
            return Err(Refusal::ConsumedByConsumer);
        }
        // What the followers bind and read, each with the reason why the consumer cannot wait for it.
        let (mut bound, mut read) = (TagMap::<Refusal>::default(), TagMap::<Refusal>::default());
        let obstacle = |node: &Node, bound: &TagMap<Refusal>, read: &TagMap<Refusal>| {
            let through_value = node.uses.iter().find_map(|tag| bound.get(tag));
            through_value.or_else(|| node.consumes.iter().find_map(|consumed| read.get(consumed))).copied()
        };
        let mut moves_down = Vec::new();
        for node in &self.nodes[first + 1..second] {
            let reason = if node.reads_everything || node.uses.iter().any(|tag| results.contains(tag)) {
                Some(Refusal::NeededBetween(node.stm.id))
            } else if node.consumes.iter().any(|consumed| inputs.contains(consumed)) {
                Some(Refusal::ConsumedBetween(node.stm.id))
            } else {
                obstacle(node, &bound, &read)
            };
            if let Some(reason) = reason {
                bound.extend(node.binds().map(|tag| (tag, reason)));
                read.extend(node.uses.iter().map(|tag| (memory(tag), reason)));
            }
            moves_down.push(reason.is_some());
        }
        obstacle(consumer, &bound, &read).map_or(Ok(moves_down), Err)
    }

    fn merged_node(&mut self, mut first: Node, second: Node, stm: Stm, links: &TagSet) -> Node {
        for node in [&first, &second] {
            for tag in &node.uses {
                self.users.entry(*tag).and_modify(|users| _ = users.remove(&node.key));
            }
        }
        let mut known: TagSet = first.binds().chain(first.uses.iter().copied()).collect();
        first.uses.extend(second.uses.into_iter().filter(|&tag| known.insert(tag)));
        for tag in &first.uses {
            self.users.entry(*tag).and_modify(|users| _ = users.insert(first.key, stm.id));
        }
        first.uses_whole.extend(second.uses_whole);
        first.consumes.extend(second.consumes);
        for Binding { name, .. } in &first.stm.pattern {
            *first.absorbed.entry(*name).or_default() |= links.contains(&name.tag);
        }
        first.absorbed.extend(second.absorbed);
        Node { shape: shape(&stm), stm: Arc::new(stm), parts: first.parts + second.parts, ..first }
    }
}
