//! The files of `programs/`, which the binary carries.

use indexmap::IndexSet;

#[derive(PartialEq, Eq, Hash)]
pub struct File {
    pub name: &'static str,
    pub text: &'static str,
}

pub struct Example {
    pub name: &'static str,
    pub topic: &'static str,
    pub file: File,
}

macro_rules! embed {
    ($name:expr) => {
        File { name: $name, text: include_str!(concat!("../../programs/", $name)) }
    };
}

macro_rules! examples {
    ($($name:literal: $topic:literal,)*) => {
        &[$(Example { name: $name, topic: $topic, file: embed!(concat!($name, ".gcs")) }),*]
    };
}

/// The simplest come first.
pub const ALL: &[Example] = examples![
    "ping_pong": "the round trip between two hosts, for messages of growing size",
    "broadcast": "three broadcasts across four sites, written with `send` and `recv`",
    "backbone": "where a replicated service's leader should stand on a continental network",
    "stencil": "how a heat equation scales on a bus and on a switch",
    "across_sites": "the library's collectives, with and without knowing the slow links",
    "changing_load": "a broadcast that finds a way round a congested link",
    "skewed_shuffle": "algorithms for `exchange`, when much of the data goes to one rank",
    "key_search": "a search that stops all ranks once one has found the key",
    "work_stealing": "work stealing under each termination detector",
    "element_batch": "finite-element models of uneven size, on a task farm",
    "matrix_rows": "a matrix times a vector: when do more sites help?",
    "matrix_product": "a matrix product with one large `reduce`, on a cluster or in a cloud",
    "kmeans": "k-means in many short steps, on a cluster or in a cloud",
    "nearest_neighbours": "a classifier with one long step, on a cluster or in a cloud",
    "itemsets": "frequent itemsets, where the data decides who hears from whom",
    "video_stream": "video to viewers in several cities, by `multicast`",
];

/// What examples import or read.
const SHARED: &[File] = &[embed!("points.gcs"), embed!("sites.gcs")];

/// `name` may have its `.gcs`.
pub fn find(name: &str) -> Option<&'static Example> {
    ALL.iter().find(|example| example.name == name || example.file.name == name)
}

/// The examples' own files, and then all that those need: the files whose names they have in quotes.
pub fn files(examples: &'static [Example]) -> IndexSet<&'static File> {
    let mut files: IndexSet<&File> = examples.iter().map(|example| &example.file).collect();
    let mut searched = 0;
    while let Some(&File { text, .. }) = files.get_index(searched) {
        files.extend(SHARED.iter().filter(|shared| text.contains(&format!("\"{}\"", shared.name))));
        searched += 1;
    }
    files
}
