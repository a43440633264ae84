//! Expressions: from syntax to typed nodes in which nothing is implicit.

mod allocation;
mod arguments;
mod arithmetic;
mod build;
mod builtin;
mod call;
mod capture;
mod cast;
mod conditional;
mod constant;
mod dispatch;
mod indirect;
mod intrinsic;
mod lambda;
mod literal;
mod member;
mod name;
mod operator;
mod pointer;
mod unary;
mod usage;
mod vector;
