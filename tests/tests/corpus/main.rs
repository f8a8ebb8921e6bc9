//! Whole programs. Each file has a function `f` and the `POINTS` to check it at.
#![allow(clippy::all)]

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

/// Both modes agree with finite differences.
mod cases {
    macro_rules! cases {
        ($($name:ident)*) => {$(
            mod $name;

            #[test]
            fn $name() {
                use $name::{POINTS, f};
                for point in POINTS {
                    assert_derivatives!(f, point[..]);
                }
            }
        )*};
    }

    cases! {
        app_fft app_gaussian_process app_heat_equation app_hierarchical_model app_kalman_likelihood
        app_lennard_jones app_mlp app_monte_carlo_option app_newton_kepler app_rk4_pendulum app_robot_arm
        app_spline_fit closure_captures closure_fn_items closure_fn_mut closure_higher_order closure_returned
        closure_writes_output control_early_return control_error_carries_value control_for_ranges control_if_chain
        control_labelled_loops control_let_else_chains control_loop_break_value control_match_guards
        control_option_combinators control_option_state control_recursion control_while_series iter_array_from_fn
        iter_as_value iter_collect_kinds iter_extrema iter_filter_search iter_flat_map_pairs iter_fold iter_map_sum
        iter_mut_updates iter_scan iter_trajectory_struct iter_windows_chunks iter_zip_data macro_assertions
        macro_formatting macro_generated_functions macro_matches_unreachable macro_vec memory_box_tree
        memory_fixed_arrays memory_hash_map memory_nested_vec memory_out_arguments memory_overwrite_in_place
        memory_queue_and_ordered_map memory_reference_by_branch memory_returned_references memory_same_value_twice
        memory_sort_by memory_split_at_mut memory_sub_slices memory_swap_replace_take memory_vec_editing
        memory_vec_stack model_biquad_cascade model_bond_pricing model_circuit_tree model_csr_cg model_dijkstra
        model_heston_paths model_ising_mean_field model_plugin_filters model_polynomial_ring model_ray_march
        model_robust_stats model_stepper_trait model_thin_film model_verlet_chain model_welford scalar_arithmetic
        scalar_casts scalar_constants scalar_exp_log scalar_hyperbolic scalar_paths_and_refs
        scalar_piecewise_methods scalar_powers scalar_reassignment scalar_rounding scalar_shadowing
        scalar_trigonometry types_associated_output types_borrowed_fields types_const_config types_const_generics
        types_enum_variants types_generic_float types_generic_struct types_index_matrix types_into_arguments
        types_modules_and_aliases types_mut_self types_newtypes types_operator_overloads types_std_method_names
        types_struct_methods types_trait_defaults types_update_and_destructure
        traits_bool_returned_from_dyn traits_const_method_returns_iterator traits_default_method_uses_associated_type
        traits_generic_associated_type traits_named_iterator_as_result traits_own_as_ref
    }
}

/// Both modes give the file's `GRADIENTS`, where differences would mislead.
mod edges {
    macro_rules! edges {
        ($($name:ident)*) => {$(
            mod $name;

            #[test]
            fn $name() {
                use $name::{GRADIENTS, POINTS, f};
                for (&point, &expected) in POINTS.iter().zip(GRADIENTS) {
                    let gradient = f::grad(point);
                    for i in 0..point.len() {
                        let axis: Vec<f64> = (0..point.len()).map(|j| f64::from(i == j)).collect();
                        for found in [gradient[i], f::forward(cotangent::Duplicated(point, &axis)).1] {
                            assert!((found - expected[i]).abs() <= 1e-12 * expected[i].abs(), "{found} for {i}");
                        }
                    }
                }
            }
        )*};
    }

    edges! {
        edge_atan2_tiny edge_break_midway edge_callee_overwrites_arg edge_computed_then_discarded edge_dead_nan
        edge_discarded_product edge_divide_extremes edge_effect_in_condition edge_kinks_that_cancel
        edge_names_and_shadowing edge_norm_at_origin edge_power_zero_exponent edge_powf_zero_base
        edge_remainder_divisor edge_same_index_update edge_same_slice_twice edge_saturated_tails
        edge_sigmoid_tail edge_temp_in_loop
    }
}
