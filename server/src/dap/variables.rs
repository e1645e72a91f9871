//! Scopes, variables, the pages of arrays, watches and inline values.

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::{Context, Result};
use ide::debug::{self, Datum, Variable};
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::Request;
use super::session::{Session, frame_number};

/// For a client that asks for all of an array at once.
const MOST_ROWS: i64 = 1000;

/// What a `variablesReference` stands for, in the frame with this number.
#[derive(Clone)]
pub(super) struct Container(usize, Content);

#[derive(Clone)]
enum Content {
    Operands,
    Locals,
    Constants,
    /// The array that this expression gives.
    Array(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct InFrame {
    pub(super) frame_id: Option<usize>,
    #[serde(default)]
    pub(super) expression: String,
    pub(super) context: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    variables_reference: usize,
    filter: Option<String>,
    #[serde(default)]
    start: i64,
    /// 0 for all.
    #[serde(default)]
    count: i64,
}

impl Session<'_, '_> {
    pub(super) fn scopes(&mut self, request: &Request) -> Result<Value> {
        let frame = frame_number(request.arguments::<InFrame>()?.frame_id);
        let has_constants = self.debugger.variables(frame)?.iter().any(|variable| variable.is_constant);
        let operands = (frame == 0 && !self.questions.is_empty()).then_some(("Operands", Content::Operands));
        let all = operands
            .into_iter()
            .chain([("Locals", Content::Locals)])
            .chain(has_constants.then_some(("Constants", Content::Constants)));
        let scopes = all.map(|(name, content)| json!({ "name": name, "variablesReference": self.refer_to(frame, content), "expensive": false }));
        Ok(json!({ "scopes": scopes.collect::<Vec<Value>>() }))
    }

    pub(super) fn variables(&mut self, request: &Request) -> Result<Value> {
        let page: Page = request.arguments()?;
        let container = self.containers.get(page.variables_reference.wrapping_sub(1)).cloned();
        let Container(frame, content) = container.context("the reference is not from the present stop")?;
        let variables: Vec<Value> = match content {
            Content::Operands => {
                let operands = self.operands(frame)?.into_iter();
                operands
                    .map(|(operand, value)| {
                        self.variable(frame, &operand, &operand, value.as_ref().ok_or("out of bounds"))
                    })
                    .collect()
            }
            Content::Locals | Content::Constants => {
                let is_wanted =
                    |variable: &Variable| variable.is_constant == matches!(content, Content::Constants);
                let wanted = self.debugger.variables(frame)?.into_iter().filter(is_wanted);
                wanted
                    .map(|it| {
                        self.variable(
                            frame,
                            &it.name.to_string(),
                            &it.name.to_string(),
                            it.value.as_ref().ok_or("consumed"),
                        )
                    })
                    .collect()
            }
            Content::Array(array) => self.inside(frame, &array, &page)?,
        };
        Ok(json!({ "variables": variables }))
    }

    pub(super) fn evaluate(&mut self, request: &Request) -> Result<Value> {
        let InFrame { frame_id, expression, .. } = request.arguments()?;
        let (frame, expression) = (frame_number(frame_id), expression.trim());
        let value = self.debugger.evaluate(frame, expression)?;
        let mut body = self.describe(frame, expression, &value);
        body["result"] = debug::value_text(&value).into();
        Ok(body)
    }

    /// A text for each line on which a variable in scope is bound, and the operands for the line of the frame.
    pub(super) fn inline_values(&self, request: &Request) -> Result<Value> {
        let frame = frame_number(request.arguments::<InFrame>()?.frame_id);
        let here = self.debugger.stack().nth(frame).map(|frame| self.places.range(frame.stop));
        let fact = |name: &dyn Display, value: Option<Datum>| {
            Some(format!("{name} = {}", debug::value_text(&value?)))
        };
        let bound = self.debugger.variables(frame)?.into_iter().rev();
        let bound = bound.map(|it| self.launch.runnable.range_of(it.place).zip(fact(&it.name, it.value)));
        let operands: Vec<String> =
            self.operands(frame)?.into_iter().filter_map(|(name, value)| fact(&name, value)).collect();
        let uses = (!operands.is_empty()).then(|| format!("uses {}", operands.join(", ")));
        let mut lines: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        for (range, text) in bound.chain([here.zip(uses)]).flatten() {
            lines.entry(self.launch.line_of(range)).or_default().push(text);
        }
        let values = lines.into_iter().map(|(line, texts)| json!({ "line": line + self.connection.first_line.get(), "text": texts.join(", ") }));
        Ok(json!({ "values": values.collect::<Vec<Value>>() }))
    }

    pub(super) fn operands(&self, frame: usize) -> Result<Vec<(String, Option<Datum>)>> {
        let element = self.questions.last().filter(|_| frame == 0).and_then(|question| question.element);
        let operands = self.debugger.operands(frame, element)?.into_iter();
        Ok(operands.map(|operand| (operand.clone(), self.debugger.evaluate(frame, &operand).ok())).collect())
    }

    fn inside(&mut self, frame: usize, array: &str, page: &Page) -> Result<Vec<Value>> {
        let Datum { preview, placement, .. } = self.debugger.evaluate(frame, array)?;
        let remark = |name: &str, value: String| json!({ "name": name, "value": value, "variablesReference": 0, "presentationHint": { "kind": "virtual" } });
        let mut entries = Vec::new();
        if let Some(placement) = placement.filter(|_| page.filter.as_deref() != Some("indexed")) {
            entries.push(remark("block", placement.block.to_string()));
            entries.push(remark(
                "layout",
                format!(
                    "offset {}, strides {:?}, shape {:?}",
                    placement.offset, placement.strides, preview.shape
                ),
            ));
        }
        if page.filter.as_deref() == Some("named") {
            return Ok(entries);
        }
        let (start, count) = (page.start.max(0), if page.count > 0 { page.count } else { MOST_ROWS });
        let rows = start..start.saturating_add(count);
        for (index, row) in rows.clone().zip(self.debugger.rows(frame, array, rows.clone())?) {
            let expression = array
                .strip_suffix(']')
                .map_or(format!("{array}[{index}]"), |outer| format!("{outer}, {index}]"));
            entries.push(self.variable(frame, &format!("[{index}]"), &expression, Ok(&row)));
        }
        if page.count <= 0 && preview.shape[0] as i64 > rows.end {
            entries.push(remark("…", "watch an element to see it".to_owned()));
        }
        Ok(entries)
    }

    fn variable(&mut self, frame: usize, name: &str, expression: &str, value: Result<&Datum, &str>) -> Value {
        let mut fields =
            value.map_or(json!({ "variablesReference": 0 }), |value| self.describe(frame, expression, value));
        fields["name"] = name.into();
        fields["value"] = value.map_or_else(|lack| format!("({lack})"), debug::value_text).into();
        fields["evaluateName"] = expression.into();
        fields
    }

    fn describe(&mut self, frame: usize, expression: &str, value: &Datum) -> Value {
        let mut fields = json!({ "type": debug::type_text(value), "variablesReference": 0 });
        if let Some(&rows) = value.preview.shape.first() {
            fields["variablesReference"] = self.refer_to(frame, Content::Array(expression.to_owned())).into();
            fields["indexedVariables"] = rows.min(i32::MAX as usize).into();
            fields["namedVariables"] = if value.placement.is_some() { 2 } else { 0 }.into();
        }
        fields
    }

    fn refer_to(&mut self, frame: usize, content: Content) -> usize {
        self.containers.push(Container(frame, content));
        self.containers.len()
    }
}
