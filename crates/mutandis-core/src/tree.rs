//! A syntax tree in one vector, in which a node's parent is one step away.

use std::ops::{Index, IndexMut, Range};

/// Each node comes just before its descendants, and is known by its index.
pub struct Arena<T>(Vec<Entry<T>>);

struct Entry<T> {
    value: T,
    parent: Option<usize>,
    children: Vec<usize>,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Arena<T> {
    /// Nodes must be added in the text's order, with a parent before its children.
    pub fn push(&mut self, value: T, parent: Option<usize>) -> usize {
        let index = self.0.len();
        self.0.push(Entry { value, parent, children: Vec::new() });
        parent.into_iter().for_each(|parent| self.0[parent].children.push(index));
        index
    }

    pub fn indices(&self) -> Range<usize> {
        0..self.0.len()
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        self.0[index].parent
    }

    pub fn children(&self, index: usize) -> &[usize] {
        &self.0[index].children
    }

    /// The node, and all within it.
    pub fn subtree(&self, index: usize) -> Range<usize> {
        let last = std::iter::successors(Some(index), |&outer| self.children(outer).last().copied()).last();
        index..last.unwrap_or(index) + 1
    }
}

impl<T> Index<usize> for Arena<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.0[index].value
    }
}

impl<T> IndexMut<usize> for Arena<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.0[index].value
    }
}

/// Gives a language's `Node` the ways to move about its tree. A node has the fields `index` and `tree`, and the tree's
/// `entries` are an arena of the given type.
#[macro_export]
macro_rules! navigable {
    ($entry:ty) => {
        impl PartialEq for Node<'_> {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.tree, other.tree) && self.index == other.index
            }
        }

        impl<'t> Node<'t> {
            fn entry(self) -> &'t $entry {
                &self.tree.entries[self.index]
            }

            fn at(self, index: usize) -> Self {
                Self { index, ..self }
            }

            pub fn parent(self) -> Option<Self> {
                self.tree.entries.parent(self.index).map(|index| self.at(index))
            }

            pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
                self.tree.entries.children(self.index).iter().map(move |&index| self.at(index))
            }

            /// This node, and then those around it.
            pub fn outward(self) -> impl Iterator<Item = Self> {
                std::iter::successors(Some(self), |node| node.parent())
            }

            /// This node and all within it, in the text's order.
            pub fn descendants(self) -> impl Iterator<Item = Self> {
                self.tree.entries.subtree(self.index).map(move |index| self.at(index))
            }
        }
    };
}
