//! Small types that are their own tangents, and convert to and from an array.

/// Implements `Field` for a shadow. Each place is written once, and borrowed both ways.
macro_rules! fields {
    ($generics:tt $shadow:ty, |$this:ident| $($name:ident: $part:ty = $place:expr),+) => {
        $($crate::__private::foreign::packed::fields!(@one $generics $shadow, $this, $name, $part, $place);)+
    };
    (@one [$($generics:tt)*] $shadow:ty, $this:ident, $name:ident, $part:ty, $place:expr) => {
        impl<$($generics)* const VARIANT: u32>
            $crate::__private::Field<VARIANT, { $crate::__private::field_hash(stringify!($name)) }, $part>
            for $shadow
        {
            #[inline(always)]
            fn field(&self) -> Option<&$part> {
                let $this = self;
                Some(&$place)
            }

            #[inline(always)]
            fn field_mut(&mut self) -> &mut $part {
                let $this = self;
                &mut $place
            }
        }
    };
}

/// Makes a type differentiable and dense, and gives it its operators. `generics` ends in a comma.
macro_rules! packed {
    ([$($generics:tt)*] $ty:ty = [$float:ty; $inner:literal, $outer:literal], $algebra:ty, $unpack:expr, $pack:expr) => {
        const _: () = {
            use $crate::__private::check::Float;
            use $crate::__private::foreign::{Dense, Fixed, Flat};
            use $crate::__private::{AddScaled, Differentiable, Leaf, Space, Yes};

            impl<$($generics)*> Leaf for $ty {}

            impl<$($generics)*> Differentiable for $ty {
                type Tangent = Self;

                fn ad_floats(&self, out: &mut Vec<Float>) {
                    self.ad_list().ad_floats(out);
                }
            }

            impl<$($generics)*> AddScaled for $ty {
                fn add_scaled(&mut self, tangent: &Self, factor: f64) {
                    let mut floats = self.ad_list();
                    floats.add_scaled(&tangent.ad_list(), factor);
                    *self = $pack(floats);
                }
            }

            impl<$($generics)*> Space for $ty {
                $crate::__unboxed!();
                type Live = Yes;
                const AD_FIXED_SHAPE: bool = true;

                #[inline(always)]
                fn ad_zero() -> Self {
                    $pack(<[$float; $inner * $outer]>::ad_zero())
                }

                #[inline(always)]
                fn ad_empty_sum() -> Self {
                    $pack(<[$float; $inner * $outer]>::ad_empty_sum())
                }

                #[inline(always)]
                fn ad_absorb(&mut self, other: Self) {
                    let mut floats = self.ad_list();
                    floats.ad_absorb(other.ad_list());
                    *self = $pack(floats);
                }

                #[inline]
                fn ad_is_zero(&self) -> bool {
                    self.ad_list().ad_is_zero()
                }

                fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
                    self.ad_edit($inner * $outer, |floats| <$float>::ad_visit_elements(floats, visit));
                }
            }

            impl<$($generics)*> Flat<$float> for $ty {
                #[inline(always)]
                fn ad_read(&self, read: impl FnOnce(&[$float])) {
                    read(&self.ad_list());
                }

                #[inline(always)]
                fn ad_edit(&mut self, _: usize, edit: impl FnOnce(&mut [$float])) {
                    let mut floats = self.ad_list();
                    edit(&mut floats);
                    *self = $pack(floats);
                }
            }

            impl<$($generics)*> Dense for $ty {
                type Float = $float;
                type Flat = Self;
                type Layout = Fixed<$inner, $outer>;
                type List = [$float; $inner * $outer];
                type Algebra = $algebra;

                #[inline(always)]
                fn ad_layout(&self) -> Self::Layout {
                    Fixed
                }

                #[inline(always)]
                fn ad_list(&self) -> Self::List {
                    $unpack(self)
                }
            }
        };

        $crate::__private::foreign::operators::operators!([$($generics)*] $ty, $float);
    };
}

/// Gives `Iterator::sum` a derivative for a `Copy` type, which sums from `zero` in order.
macro_rules! totals {
    ([$($generics:tt)*] $ty:ty, $zero:expr) => {
        #[allow(clippy::assign_op_pattern)]
        const _: () = {
            use $crate::__private as __ad;
            $crate::__private::foreign::packed::totals!(@one [$($generics)*] $ty, $ty, $zero);
            $crate::__private::foreign::packed::totals!(@one ['a, $($generics)*] $ty, &'a $ty, $zero);
        };
    };
    (@one [$($generics:tt)*] $ty:ty, $term:ty, $zero:expr) => {
        #[$crate::autodiff(crate = crate, order = 2)]
        impl<$($generics)*> $crate::__private::Total<$term, false> for $ty {
            fn ad_total(items: std::vec::IntoIter<$term>) -> $ty {
                let terms: Vec<$term> = __ad::collected(items);
                let mut total: $ty = $zero;
                for term in terms {
                    total = total + term;
                }
                total
            }
        }
    };
}

pub(super) use {fields, packed, totals};
