#[allow(dead_code)]
fn squares(x: &[f64]) -> f64 {
    x.iter().map(|v| v * v).sum()
}
impl __Derived {
    #[inline]
    pub fn __frule1<__A0: ::cotangent::__private::Argument, const __N: usize>(
        &self,
        x: &[f64],
        use_x: &__A0,
        d_x: ::cotangent::__private::Batch<
            ::cotangent::__private::Slot<'_, [::cotangent::__private::Tangent<f64>]>,
            __N,
        >,
    ) -> (
        f64,
        ::cotangent::__private::Batch<f64, __N>,
        (::cotangent::__private::NoLoan,),
    ) {
        use ::cotangent::__private as __ad;
        use ::cotangent::__private::prelude::*;
        {
            let d_x = d_x.read();
            let mut result: f64;
            let mut d_result = __ad::Batch::<f64, __N>([0.0; __N]);
            let len = x.len();
            let mut sum = __ad::empty_sum();
            let mut d_sum = __ad::Batch::<f64, __N>([0.0; __N]);
            if len > 0 {
                let k = 0_usize;
                let ad_copies = __ad::batch::Copies::none();
                let ad_layout0 = __ad::Direct;
                let mut ad_view0_0 = ad_layout0
                    .shown(
                        __ad::Yes,
                        d_x,
                        __ad::Span(__ad::position(k) + 0usize, len),
                        &ad_copies,
                    );
                for k in 0_usize..len {
                    let item = &x[k];
                    let t = item;
                    let v = t;
                    let t3 = *v;
                    let mut d_t3 = __ad::batch::read(
                        ad_layout0.at(&ad_view0_0, k, &__ad::Index(k)),
                    );
                    let t4 = t3 * t3;
                    let mut d_t4 = (d_t3 + d_t3) * t3;
                    __ad::totals(&sum, &t4);
                    sum += t4;
                    d_sum += d_t4;
                }
            }
            result = sum;
            d_result = d_sum;
            (result, d_result, (__ad::NoLoan,))
        }
    }
    #[inline]
    pub fn __rrule1<__A0: ::cotangent::__private::Argument>(
        &self,
        x: &[f64],
        use_x: &__A0,
    ) -> (
        f64,
        impl FnOnce(
            f64,
            (::cotangent::__private::Option<&[f64]>,),
            ::cotangent::__private::Slot<'_, [::cotangent::__private::Tangent<f64>]>,
        ) + 'static + use<__A0>,
        ::cotangent::__private::Kind<f64>,
        (::cotangent::__private::NoLoan,),
    ) {
        use ::cotangent::__private as __ad;
        use ::cotangent::__private::prelude::*;
        {
            let kind_x = __ad::kind::<[::cotangent::__private::Tangent<f64>]>();
            let ad_copy_x = __ad::snapshot(
                __ad::and(__ad::Yes, __ad::not(__ad::stable(use_x))),
                x,
            );
            let ad_len_x = x.len();
            let kept_ad_len_x = __ad::keep(__ad::not(__ad::stable(use_x)), || ad_len_x);
            let mut result: f64;
            let len = x.len();
            let kept_len = __ad::keep(__ad::not(__ad::stable(use_x)), || len);
            let mut sum = __ad::empty_sum();
            for k in 0_usize..len {
                let item = &x[k];
                let t = item;
                let v = t;
                let t3 = *v;
                let t4 = t3 * t3;
                __ad::totals(&sum, &t4);
                sum += t4;
            }
            result = sum;
            let ad_loans = (__ad::NoLoan,);
            (
                result,
                move |
                    ad_seed: f64,
                    (ad_again_x,): (::cotangent::__private::Option<&[f64]>,),
                    d_x: ::cotangent::__private::Slot<
                        '_,
                        [::cotangent::__private::Tangent<f64>],
                    >|
                {
                    let ad_again_x = ad_copy_x.values().or(ad_again_x);
                    let ad_len_x = kept_ad_len_x
                        .into_inner()
                        .unwrap_or_else(|| __ad::reread(ad_again_x).len());
                    let mut ad_spare_x = d_x.spare();
                    let mut d_x = d_x.open(ad_len_x, &mut ad_spare_x);
                    let mut d_sum: f64 = -0.0;
                    let mut d_result: f64 = -0.0;
                    __ad::kind::<f64>().is(__ad::kind_of(&ad_seed));
                    d_result = ad_seed;
                    let len = kept_len
                        .into_inner()
                        .unwrap_or_else(|| __ad::reread(ad_again_x).len());
                    d_sum += __ad::take(&mut d_result);
                    {
                        {
                            let (mut ad_start0, ad_layout0) = (0, __ad::Direct);
                            let ad_blocks: usize = if len >= __ad::LANES
                                && {
                                    let k = 0_usize;
                                    ad_start0 = __ad::position(k);
                                    (!__ad::on(__ad::Yes)
                                        || ad_layout0.suits(&mut *d_x, ad_start0 + len + 0usize))
                                }
                            {
                                len / __ad::LANES
                            } else {
                                0
                            };
                            for k in (ad_blocks * __ad::LANES..len).rev() {
                                __ad::rolled();
                                let mut d_t4: f64 = -0.0;
                                let mut d_t3: f64 = -0.0;
                                let t3 = __ad::value(&(*__ad::reread(ad_again_x))[k]);
                                d_t4 += d_sum;
                                d_t3 += (d_t4 + d_t4) * t3;
                                *__ad::at_mut(&mut *d_x, &__ad::Index(k)) += d_t3;
                            }
                            if ad_blocks > 0 {
                                let k = 0_usize;
                                let ad_start_t3 = k;
                                let ad_blocks_t3 = __ad::None
                                    .or_else(|| {
                                        use __ad::layouts::*;
                                        let values = if __ad::on(__ad::Yes) {
                                            (&&Values(&(*__ad::reread(ad_again_x)))).ad_floats_in_line()
                                        } else {
                                            __ad::None
                                        };
                                        values
                                            .map(|values| __ad::blocks(
                                                values,
                                                __ad::position(ad_start_t3),
                                                ad_blocks,
                                            ))
                                    });
                                let mut ad_strip0 = __ad::strip::<
                                    _,
                                    1usize,
                                >(kind_x.at(&__ad::Index(0)));
                                let ad_cells0 = ad_layout0.cells(&mut *d_x);
                                let ad_view0 = if __ad::on(__ad::Yes) {
                                    ad_layout0.blocks(ad_cells0, ad_start0 + 0usize, ad_blocks)
                                } else {
                                    ::core::default::Default::default()
                                };
                                for ad_block in (0..ad_blocks).rev() {
                                    __ad::rolled();
                                    let ad_lanes_t3 = __ad::block(
                                        ad_blocks_t3,
                                        ad_block,
                                        |ad_lane| {
                                            if __ad::on(__ad::Yes) {
                                                __ad::value(
                                                    &(*__ad::reread(
                                                        ad_again_x,
                                                    ))[__ad::offset(
                                                        ad_start_t3,
                                                        ad_block * __ad::LANES + ad_lane,
                                                    )],
                                                )
                                            } else {
                                                __ad::math::of(0.0)
                                            }
                                        },
                                    );
                                    for ad_lane in (0..__ad::LANES).rev() {
                                        let k = ad_block * __ad::LANES + ad_lane;
                                        {
                                            let mut d_t4: f64 = -0.0;
                                            let mut d_t3: f64 = -0.0;
                                            let t3 = ad_lanes_t3[ad_lane];
                                            d_t4 += d_sum;
                                            d_t3 += (d_t4 + d_t4) * t3;
                                            *&mut ad_strip0.adjoints[0usize][ad_lane] += d_t3;
                                        }
                                    }
                                    if __ad::on(__ad::Yes) {
                                        ad_layout0
                                            .add(ad_view0, ad_block, &mut ad_strip0, __ad::No);
                                    }
                                }
                            }
                        }
                    }
                    ad_copy_x.finish();
                },
                __ad::kind(),
                ad_loans,
            )
        }
    }
    #[inline]
    pub fn __joint1<__A0: ::cotangent::__private::Argument>(
        &self,
        x: &[f64],
        use_x: &__A0,
        ad_seed: f64,
        d_x: ::cotangent::__private::Slot<'_, [::cotangent::__private::Tangent<f64>]>,
    ) -> f64 {
        use ::cotangent::__private as __ad;
        use ::cotangent::__private::prelude::*;
        {
            let ad_len_x = x.len();
            let mut ad_spare_x = d_x.spare();
            let mut d_x = d_x.open(ad_len_x, &mut ad_spare_x);
            let mut d_sum: f64 = -0.0;
            let mut d_result: f64 = -0.0;
            let mut result: f64;
            let len = x.len();
            let mut sum = __ad::empty_sum();
            let ad_seed_sum = { ((ad_seed)) };
            for k in 0_usize..len {
                let mut d_t4: f64 = -0.0;
                let mut d_t3: f64 = -0.0;
                let item = &x[k];
                let t = item;
                let v = t;
                let t3 = *v;
                let t4 = t3 * t3;
                __ad::totals(&sum, &t4);
                sum += t4;
                {
                    d_t4 += ad_seed_sum;
                    d_t3 += (d_t4 + d_t4) * t3;
                    *__ad::at_mut(&mut *d_x, &__ad::Index(k)) += d_t3;
                }
            }
            result = sum;
            {
                __ad::kind::<f64>().is(__ad::kind_of(&ad_seed));
                d_result = ad_seed;
                d_sum += __ad::take(&mut d_result);
            }
            result
        }
    }
    #[inline]
    pub fn __second1<__A0: ::cotangent::__private::Argument>(
        &self,
        x: &[f64],
        use_x: &__A0,
        ad_dot_x: ::cotangent::__private::Batch<
            ::cotangent::__private::Slot<'_, [::cotangent::__private::Tangent<f64>]>,
            1,
        >,
    ) -> (
        (f64, ::cotangent::__private::Batch<f64, 1>, ::cotangent::__private::No),
        impl FnOnce(
            f64,
            (::cotangent::__private::Unread,),
            ::cotangent::__private::Slot<'_, [::cotangent::__private::Tangent<f64>]>,
            ::cotangent::__private::Slot<'_, [::cotangent::__private::Tangent<f64>]>,
            ::cotangent::__private::Slot<'_, f64>,
            ::cotangent::__private::Guard,
        ) + 'static + use<__A0>,
        ::cotangent::__private::Kind<f64>,
        (::cotangent::__private::NoLoan,),
    ) {
        use ::cotangent::__private as __ad;
        enum Mode {}
        impl __ad::Lacking for Mode {
            const MESSAGE: &'static str = "`squares` has no second derivative; add `order = 2` to its #[autodiff]";
        }
        if true {
            __ad::lacking_if::<Mode, _>(__ad::live(use_x))
        }
        (
            (__ad::never(), __ad::never(), __ad::never()),
            move |
                ad_seed: f64,
                (ad_again_x,): (::cotangent::__private::Unread,),
                d_x: ::cotangent::__private::Slot<
                    '_,
                    [::cotangent::__private::Tangent<f64>],
                >,
                d_ad_twin_x: ::cotangent::__private::Slot<
                    '_,
                    [::cotangent::__private::Tangent<f64>],
                >,
                d_ad_twin: ::cotangent::__private::Slot<'_, f64>,
                ad_guard: ::cotangent::__private::Guard|
            {},
            __ad::kind(),
            (__ad::NoLoan,),
        )
    }
    #[inline]
    pub fn __second_joint1<__A0: ::cotangent::__private::Argument>(
        &self,
        x: &[f64],
        use_x: &__A0,
        ad_dot_x: ::cotangent::__private::Batch<
            ::cotangent::__private::Slot<'_, [::cotangent::__private::Tangent<f64>]>,
            1,
        >,
        ad_seed: f64,
        d_x: ::cotangent::__private::Slot<'_, [::cotangent::__private::Tangent<f64>]>,
        d_ad_twin_x: ::cotangent::__private::Slot<
            '_,
            [::cotangent::__private::Tangent<f64>],
        >,
        d_ad_twin: ::cotangent::__private::Slot<'_, f64>,
        ad_guard: ::cotangent::__private::Guard,
    ) -> (f64, ::cotangent::__private::Batch<f64, 1>, ::cotangent::__private::No) {
        use ::cotangent::__private as __ad;
        use ::cotangent::__private::prelude::*;
        let ad_dot_x = ad_dot_x.read().only();
        let (ad_value, ad_back, ..) = Self::__second1(
            self,
            x,
            &__ad::Arg(__ad::No, __ad::Yes, __ad::live(use_x), __ad::Yes),
            __ad::Batch([__ad::shared(ad_dot_x)]),
        );
        ad_back(
            ad_seed,
            (__ad::again_with(__ad::Some(x), ad_dot_x),),
            d_x,
            d_ad_twin_x,
            d_ad_twin,
            ad_guard,
        );
        ad_value
    }
}
