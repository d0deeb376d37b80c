//! Turns composed WGSL into a module that can be joined to anybody's shader.

use std::collections::{HashMap, HashSet};

use crate::{Error, Result};

/// What a module shows of some WGSL, and under which names.
pub(crate) struct Export<'a> {
    /// Goes before every module-scope name, with an underscore.
    pub prefix: &'a str,
    /// The module holds these and what they use, and nothing else.
    pub interface: &'a [&'a str],
    /// The variables to bind, at consecutive bindings of one group.
    pub resources: &'a [&'a str],
    pub group: u32,
    pub first_binding: u32,
}

/// A module-scope declaration.
#[derive(Clone, Copy)]
struct Declaration<'a> {
    name: &'a str,
    tokens: &'a [&'a str],
}

impl Export<'_> {
    /// The module's text. A later declaration in `wgsl` replaces an earlier one of the same name.
    pub fn module(&self, wgsl: &str) -> Result<String> {
        let prefix = self.prefix;
        if !prefix.starts_with(|c: char| c.is_ascii_alphabetic()) || !prefix.chars().all(in_word) {
            return Err(Error::invalid(format!(
                "the prefix {prefix:?} is not a letter and then letters, digits or underscores"
            )));
        }
        let code = wgsl.lines().map(|line| line.split("//").next().unwrap_or(line).trim_end());
        let code = code.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        let tokens = tokens(&code);
        let used = self.used(&declarations(&tokens));
        let names: HashSet<_> = used.iter().map(|declaration| declaration.name).collect();

        let mut module = String::new();
        for Declaration { name, mut tokens } in used {
            if let Some(at) = self.resources.iter().position(|resource| *resource == name) {
                let binding = u64::from(self.first_binding) + at as u64;
                module += &format!("\n@group({}) @binding({binding}) ", self.group);
                tokens = &tokens[tokens.iter().position(|token| *token == "var").unwrap_or(0)..];
            }
            // Locals and members that share such a name are renamed with it, which does no harm.
            for token in tokens {
                if names.contains(token) {
                    module.extend([prefix, "_"]);
                }
                module += token;
            }
        }
        Ok(module + "\n")
    }

    /// The declarations that the interface reaches, in their order.
    fn used<'a>(&self, all: &[Declaration<'a>]) -> Vec<Declaration<'a>> {
        let mut unreached: HashMap<_, _> =
            all.iter().zip(0..).map(|(it, at)| (it.name, at)).collect();
        let (mut waiting, mut reached) = (self.interface.to_vec(), Vec::<usize>::new());
        while let Some(name) = waiting.pop() {
            if let Some(at) = unreached.remove(name) {
                reached.push(at);
                waiting.extend(all[at].tokens);
            }
        }
        reached.sort_unstable();
        reached.into_iter().map(|at| all[at]).collect()
    }
}

fn in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Words, and every other character on its own.
fn tokens(mut code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let word = code.find(|character| !in_word(character)).unwrap_or(code.len());
        let (token, rest) = code.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        code = rest;
    }
    tokens
}

fn declarations<'a>(tokens: &'a [&'a str]) -> Vec<Declaration<'a>> {
    let mut depth = 0;
    let ends_declaration = |token: &&str| {
        depth += i32::from(*token == "{") - i32::from(*token == "}");
        depth == 0 && matches!(*token, ";" | "}")
    };
    let declaration = |tokens: &'a [&'a str]| {
        let name = tokens.windows(3).find_map(|window| match *window {
            ["alias" | "const" | "fn" | "struct" | ">", " ", name] => Some(name),
            _ => None,
        })?;
        Some(Declaration { name, tokens })
    };
    tokens.split_inclusive(ends_declaration).filter_map(declaration).collect()
}
