//! The top level: the header, opaque types and functions.

use std::sync::Arc;

use ir::*;
use syntax::SyntaxKind as K;
use syntax::ast::{Fields, FunctionDef};
use syntax::{Node, TextRange};

use crate::context::{Lowering, group};
use crate::source_map::{Item, Owner};

impl Lowering {
    pub(crate) fn file(&mut self, root: Node<'_>) -> (Program, Arc<Owner>) {
        self.owner(root, TextRange::default(), |this, _| {
            let mut program = Program::default();
            for node in root.child_nodes() {
                match node.kind() {
                    K::NameSource => program.name_source = this.name_source(node),
                    K::Types => program.types = Some(this.type_defs(node)),
                    K::Stm => program.consts.push(this.stm(node)),
                    K::Function => {
                        program.functions.extend(FunctionDef::cast(node).map(|def| this.function(def)))
                    }
                    K::Body => {
                        program.pasted_results = Some(this.item(node, |this, id| (id, this.body_of(node))))
                    }
                    _ => {}
                }
            }
            program.dialect = this.dialect();
            (program, Item::Other)
        })
    }

    fn item<T>(&mut self, node: Node<'_>, lower: impl FnOnce(&mut Self, OwnerId) -> T) -> T {
        let first_token = node.children().next().map_or(node.range(), |first| first.range());
        self.owner(node, first_token, |this, id| (lower(this, id), Item::Other)).0
    }

    fn name_source(&mut self, node: Node<'_>) -> Option<NameSource> {
        self.item(node, |this, id| {
            this.saw_construct(Construct::NameSource);
            let mut fields = Fields::of(node);
            fields.keyword("name_source");
            let part = this.part(node.child_token(K::Int)?.range());
            Some(NameSource { id, next: Tag(this.int(&mut fields)?), part })
        })
    }

    fn type_defs(&mut self, node: Node<'_>) -> Vec<Arc<OpaqueTypeDef>> {
        let defs = node.child_nodes().filter(|child| child.kind() == K::TypeDef);
        defs.filter_map(|def| {
            self.item(def, |this, id| this.type_def(id, &mut Fields::of(def))).map(Arc::new)
        })
        .collect()
    }

    fn type_def(&mut self, id: OwnerId, fields: &mut Fields<'_>) -> Option<OpaqueTypeDef> {
        fields.keyword("type");
        let name = self.string(fields)?;
        let ty = match fields.token(K::Keyword).map(|form| form.text()) {
            Some("sum") => {
                let members = &mut Fields::of(fields.node(K::List)?);
                OpaqueType::Sum {
                    values: self.list(members, Self::entry_type),
                    variants: self.all(members, Self::variant),
                }
            }
            Some("opaque") => {
                self.saw_construct(Construct::OpaqueBlob);
                OpaqueType::Blob(self.list(fields, Self::entry_type))
            }
            Some("array") => {
                let (rank, element) = (self.int(fields)?, self.opaque_name(fields)?);
                OpaqueType::Array { rank, element, values: self.list(fields, Self::entry_type) }
            }
            Some("record_array") => {
                let (rank, element) = (self.int(fields)?, self.opaque_name(fields)?);
                OpaqueType::RecordArray { rank, element, fields: self.list(fields, Self::field) }
            }
            _ => OpaqueType::Record(self.list(fields, Self::field)),
        };
        Some(OpaqueTypeDef { id, name, ty })
    }

    fn variant(&mut self, fields: &mut Fields<'_>) -> Option<Variant> {
        let fields = &mut Fields::of(fields.node(K::Variant)?);
        let name = self.label(fields)?;
        let payloads = self.all(fields, |this, fields| {
            let payload = &mut group(fields)?;
            Some((this.entry_type(payload)?, this.list(payload, Self::int)))
        });
        Some(Variant { name, payloads })
    }

    fn field(&mut self, fields: &mut Fields<'_>) -> Option<Field> {
        let fields = &mut Fields::of(fields.node(K::Field)?);
        Some(Field { name: self.label(fields)?, ty: self.entry_type(fields)? })
    }

    fn opaque_name(&mut self, fields: &mut Fields<'_>) -> Option<EntryType> {
        let part = self.part(fields.clone().next()?.range());
        Some(EntryType { kind: EntryTypeKind::Opaque(self.string(fields)?), unique: false, part })
    }

    fn entry_type(&mut self, fields: &mut Fields<'_>) -> Option<EntryType> {
        let node = fields.node(K::EntryType)?;
        let fields = &mut Fields::of(node);
        let unique = fields.keyword("*");
        let kind = if fields.keyword("opaque") {
            self.string(fields).map(EntryTypeKind::Opaque)
        } else {
            let rank = node.children().filter(|child| child.kind() == K::LBracket).count();
            let lookup = |name: &str| ValueType::from_element_name(name, rank).map(EntryTypeKind::Value);
            fields.token(K::PrimType).and_then(|token| self.known(token, "a type", lookup))
        };
        Some(EntryType {
            kind: kind.unwrap_or(EntryTypeKind::Missing),
            unique,
            part: self.part(node.range()),
        })
    }

    fn entry_point(&mut self, header: Node<'_>) -> Option<EntryPoint> {
        let fields = &mut Fields::of(header);
        fields.token(K::EntryKw);
        let part = self.part(header.child_token(K::Str)?.range());
        let name = self.string(fields)?;
        let params = self.list(fields, Self::field);
        let results_in_braces = fields.at(K::List);
        self.saw_construct(if results_in_braces {
            Construct::ResultsInBraces
        } else {
            Construct::SingleResult
        });
        let results = if results_in_braces {
            self.list(fields, Self::entry_type)
        } else {
            self.all(fields, Self::entry_type)
        };
        let doc = self.string(fields);
        self.saw_construct(doc.as_ref().map(|_| Construct::EntryDocumentation));
        Some(EntryPoint { name, part, params, results, results_in_braces, doc })
    }

    pub(crate) fn function(&mut self, def: FunctionDef<'_>) -> Arc<Function> {
        let node = def.syntax();
        if let Some(function) = self.reuse(node).as_ref().and_then(|owner| owner.at(0.into()).function()) {
            return function.clone();
        }
        let name_range = def.name().map_or(TextRange::empty(node.range().start()), |name| name.range());
        let lower = |this: &mut Self, id: OwnerId| {
            let fields = &mut Fields::of(node);
            let attrs = this.all(fields, Self::attr);
            let entry = fields.node(K::EntryHeader).and_then(|header| this.entry_point(header));
            fields.token(K::FunKw);
            let name = Symbol::new(fields.token(K::FunName).map_or("", |name| name.text()));
            let params = this.list(fields, Self::binding);
            let returns = this.list(fields, Self::return_type);
            let signature = Arc::new(Signature { name, name_part: this.part(name_range), params, returns });
            let body = node.child_node(K::Body).map(|body| this.body_of(body)).unwrap_or_default();
            let function = Arc::new(Function { id, attrs, entry, signature, body, broken: def.is_broken() });
            (function.clone(), Item::Function(function))
        };
        self.owner(node, name_range, lower).0
    }
}
