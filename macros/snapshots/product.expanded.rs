#[allow(dead_code)]
fn product(x: &[f64]) -> f64 {
    let mut p = 1.0;
    for &v in x {
        p *= v;
    }
    p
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
            let kind_p = __ad::kind();
            let d_x = d_x.read();
            let mut result: f64;
            let mut d_result = __ad::Batch::<f64, __N>([0.0; __N]);
            let mut p = 1.0;
            let mut d_p = __ad::batch::zero::<_, __N>(kind_p);
            kind_p.is(__ad::scalar_kind(&p));
            let len = x.len();
            for k in 0_usize..len {
                let item = &x[k];
                let v = *item;
                let mut d_v = __ad::batch::read(__ad::batch::at(d_x, &__ad::Index(k)));
                let t = p;
                let mut d_t = d_p;
                let t2 = t * v;
                let mut d_t2 = d_t * v + d_v * t;
                p = t2;
                d_p = d_t2;
            }
            result = p;
            d_result = d_p;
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
            let kind_p = __ad::kind();
            let ad_copy_x = __ad::snapshot(
                __ad::and(__ad::Yes, __ad::not(__ad::stable(use_x))),
                x,
            );
            let ad_len_x = x.len();
            let kept_ad_len_x = __ad::keep(__ad::not(__ad::stable(use_x)), || ad_len_x);
            let mut ad_column_t = __ad::column(__ad::Yes, 0);
            let mut result: f64;
            let mut p = 1.0;
            kind_p.is(__ad::scalar_kind(&p));
            let len = x.len();
            let kept_len = __ad::keep(__ad::not(__ad::stable(use_x)), || len);
            ad_column_t = __ad::column(__ad::Yes, len);
            for k in 0_usize..len {
                let item = &x[k];
                let v = *item;
                let t = p;
                let t2 = t * v;
                p = t2;
                ad_column_t.push_within(t);
            }
            result = p;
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
                    let mut d_p = kind_p.sum();
                    let mut d_result: f64 = -0.0;
                    __ad::kind::<f64>().is(__ad::kind_of(&ad_seed));
                    d_result = ad_seed;
                    let len = kept_len
                        .into_inner()
                        .unwrap_or_else(|| __ad::reread(ad_again_x).len());
                    d_p += __ad::take(&mut d_result);
                    {
                        {
                            let ad_column_t = ad_column_t.first(len);
                            for k in (0_usize..len).rev() {
                                let mut d_t2: f64 = -0.0;
                                let mut d_t: f64 = -0.0;
                                let mut d_v: f64 = -0.0;
                                let v = __ad::value(&(*__ad::reread(ad_again_x))[k]);
                                let t = __ad::recall(
                                    ad_column_t,
                                    k,
                                    || __ad::math::of(0.0),
                                );
                                d_t2 += __ad::take(&mut d_p);
                                d_t += d_t2 * v;
                                d_v += d_t2 * t;
                                d_p += d_t;
                                *__ad::at_mut(&mut *d_x, &__ad::Index(k)) += d_v;
                            }
                        }
                        ad_column_t.finish();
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
        let (ad_result, ad_back, ..) = Self::__rrule1(
            self,
            x,
            &__ad::Arg(__ad::No, __ad::Yes, __ad::live(use_x), __ad::Yes),
        );
        ad_back(ad_seed, (__ad::again(__ad::Some(x)),), d_x);
        ad_result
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
            const MESSAGE: &'static str = "`product` has no second derivative; add `order = 2` to its #[autodiff]";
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
