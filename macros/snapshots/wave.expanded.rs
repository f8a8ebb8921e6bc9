#[allow(dead_code)]
fn wave(x: f64, y: f64) -> f64 {
    let product = x * y;
    product.sin() + x
}
impl __Derived {
    #[inline]
    pub fn __frule2<
        __A0: ::cotangent::__private::Argument,
        __A1: ::cotangent::__private::Argument,
        const __N: usize,
    >(
        &self,
        x: f64,
        y: f64,
        use_x: &__A0,
        use_y: &__A1,
        d_x: ::cotangent::__private::Batch<::cotangent::__private::Slot<'_, f64>, __N>,
        d_y: ::cotangent::__private::Batch<::cotangent::__private::Slot<'_, f64>, __N>,
    ) -> (
        f64,
        ::cotangent::__private::Batch<f64, __N>,
        (::cotangent::__private::NoLoan, ::cotangent::__private::NoLoan),
    ) {
        use ::cotangent::__private as __ad;
        use ::cotangent::__private::prelude::*;
        {
            let ad_live_1 = __ad::live(use_x);
            let ad_live_10 = __ad::live(use_y);
            let d_x = d_x.read_if(ad_live_1);
            let d_y = d_y.read_if(ad_live_10);
            let x_2 = x;
            let mut d_x_2 = __ad::batch::read(d_x);
            let y_2 = y;
            let mut d_y_2 = __ad::batch::read(d_y);
            let mut result: f64;
            let mut d_result = __ad::Batch::<f64, __N>([0.0; __N]);
            let product = x_2 * y_2;
            let mut d_product = (if __ad::on(ad_live_1) {
                d_x_2 * y_2
            } else {
                __ad::batch::math::nothing()
            })
                + (if __ad::on(ad_live_10) {
                    d_y_2 * x_2
                } else {
                    __ad::batch::math::nothing()
                });
            let t = f64::sin(product);
            let mut d_t = __ad::batch::math::times(
                d_product,
                __ad::batch::math::cos(product),
            );
            let t2 = t + x_2;
            let mut d_t2 = d_t + d_x_2;
            result = t2;
            d_result = d_t2;
            (result, d_result, (__ad::NoLoan, __ad::NoLoan))
        }
    }
    #[inline]
    pub fn __rrule2<
        __A0: ::cotangent::__private::Argument,
        __A1: ::cotangent::__private::Argument,
    >(
        &self,
        x: f64,
        y: f64,
        use_x: &__A0,
        use_y: &__A1,
    ) -> (
        f64,
        impl FnOnce(
            f64,
            (::cotangent::__private::Unread, ::cotangent::__private::Unread),
            ::cotangent::__private::Slot<'_, f64>,
            ::cotangent::__private::Slot<'_, f64>,
        ) + 'static + use<__A0, __A1>,
        ::cotangent::__private::Kind<f64>,
        (::cotangent::__private::NoLoan, ::cotangent::__private::NoLoan),
    ) {
        use ::cotangent::__private as __ad;
        use ::cotangent::__private::prelude::*;
        {
            let ad_live_1 = __ad::live(use_x);
            let ad_live_10 = __ad::live(use_y);
            let x_2 = x;
            let y_2 = y;
            let mut result: f64;
            let product = x_2 * y_2;
            let t = f64::sin(product);
            let t2 = t + x_2;
            result = t2;
            let ad_loans = (__ad::NoLoan, __ad::NoLoan);
            (
                result,
                move |
                    ad_seed: f64,
                    (
                        ad_again_x,
                        ad_again_y,
                    ): (::cotangent::__private::Unread, ::cotangent::__private::Unread),
                    d_x: ::cotangent::__private::Slot<'_, f64>,
                    d_y: ::cotangent::__private::Slot<'_, f64>|
                {
                    let mut ad_spare_x = d_x.spare();
                    let mut d_x = d_x.open(0, &mut ad_spare_x);
                    let mut ad_spare_y = d_y.spare();
                    let mut d_y = d_y.open(0, &mut ad_spare_y);
                    let mut d_t2: f64 = -0.0;
                    let mut d_t: f64 = -0.0;
                    let mut d_product: f64 = -0.0;
                    let mut d_result: f64 = -0.0;
                    let mut d_y_2: f64 = -0.0;
                    let mut d_x_2: f64 = -0.0;
                    __ad::kind::<f64>().is(__ad::kind_of(&ad_seed));
                    d_result = ad_seed;
                    let product = x_2 * y_2;
                    d_t2 += __ad::take(&mut d_result);
                    d_t += d_t2;
                    if __ad::on(ad_live_1) {
                        d_x_2 += d_t2;
                    }
                    d_product += __ad::math::times(d_t, __ad::math::cos(product));
                    if __ad::on(ad_live_1) {
                        d_x_2 += d_product * y_2;
                    }
                    if __ad::on(ad_live_10) {
                        d_y_2 += d_product * x_2;
                    }
                    if __ad::on(ad_live_10) {
                        *&mut *d_y += d_y_2;
                    }
                    if __ad::on(ad_live_1) {
                        *&mut *d_x += d_x_2;
                    }
                },
                __ad::kind(),
                ad_loans,
            )
        }
    }
    #[inline]
    pub fn __joint2<
        __A0: ::cotangent::__private::Argument,
        __A1: ::cotangent::__private::Argument,
    >(
        &self,
        x: f64,
        y: f64,
        use_x: &__A0,
        use_y: &__A1,
        ad_seed: f64,
        d_x: ::cotangent::__private::Slot<'_, f64>,
        d_y: ::cotangent::__private::Slot<'_, f64>,
    ) -> f64 {
        use ::cotangent::__private as __ad;
        use ::cotangent::__private::prelude::*;
        let (ad_result, ad_back, ..) = Self::__rrule2(
            self,
            x,
            y,
            &__ad::Arg(__ad::No, __ad::Yes, __ad::live(use_x), __ad::No),
            &__ad::Arg(__ad::No, __ad::Yes, __ad::live(use_y), __ad::No),
        );
        ad_back(ad_seed, (__ad::gone(), __ad::gone()), d_x, d_y);
        ad_result
    }
    #[inline]
    pub fn __second2<
        __A0: ::cotangent::__private::Argument,
        __A1: ::cotangent::__private::Argument,
    >(
        &self,
        x: f64,
        y: f64,
        use_x: &__A0,
        use_y: &__A1,
        ad_dot_x: ::cotangent::__private::Batch<
            ::cotangent::__private::Slot<'_, f64>,
            1,
        >,
        ad_dot_y: ::cotangent::__private::Batch<::cotangent::__private::Slot<'_, f64>, 1>,
    ) -> (
        (f64, ::cotangent::__private::Batch<f64, 1>, ::cotangent::__private::No),
        impl FnOnce(
            f64,
            (::cotangent::__private::Unread, ::cotangent::__private::Unread),
            ::cotangent::__private::Slot<'_, f64>,
            ::cotangent::__private::Slot<'_, f64>,
            ::cotangent::__private::Slot<'_, f64>,
            ::cotangent::__private::Slot<'_, f64>,
            ::cotangent::__private::Slot<'_, f64>,
            ::cotangent::__private::Guard,
        ) + 'static + use<__A0, __A1>,
        ::cotangent::__private::Kind<f64>,
        (::cotangent::__private::NoLoan, ::cotangent::__private::NoLoan),
    ) {
        use ::cotangent::__private as __ad;
        enum Mode {}
        impl __ad::Lacking for Mode {
            const MESSAGE: &'static str = "`wave` has no second derivative; add `order = 2` to its #[autodiff]";
        }
        if true {
            __ad::lacking_if::<Mode, _>(__ad::or(__ad::live(use_x), __ad::live(use_y)))
        }
        (
            (__ad::never(), __ad::never(), __ad::never()),
            move |
                ad_seed: f64,
                (
                    ad_again_x,
                    ad_again_y,
                ): (::cotangent::__private::Unread, ::cotangent::__private::Unread),
                d_x: ::cotangent::__private::Slot<'_, f64>,
                d_y: ::cotangent::__private::Slot<'_, f64>,
                d_ad_twin_x: ::cotangent::__private::Slot<'_, f64>,
                d_ad_twin_y: ::cotangent::__private::Slot<'_, f64>,
                d_ad_twin: ::cotangent::__private::Slot<'_, f64>,
                ad_guard: ::cotangent::__private::Guard|
            {},
            __ad::kind(),
            (__ad::NoLoan, __ad::NoLoan),
        )
    }
    #[inline]
    pub fn __second_joint2<
        __A0: ::cotangent::__private::Argument,
        __A1: ::cotangent::__private::Argument,
    >(
        &self,
        x: f64,
        y: f64,
        use_x: &__A0,
        use_y: &__A1,
        ad_dot_x: ::cotangent::__private::Batch<
            ::cotangent::__private::Slot<'_, f64>,
            1,
        >,
        ad_dot_y: ::cotangent::__private::Batch<
            ::cotangent::__private::Slot<'_, f64>,
            1,
        >,
        ad_seed: f64,
        d_x: ::cotangent::__private::Slot<'_, f64>,
        d_y: ::cotangent::__private::Slot<'_, f64>,
        d_ad_twin_x: ::cotangent::__private::Slot<'_, f64>,
        d_ad_twin_y: ::cotangent::__private::Slot<'_, f64>,
        d_ad_twin: ::cotangent::__private::Slot<'_, f64>,
        ad_guard: ::cotangent::__private::Guard,
    ) -> (f64, ::cotangent::__private::Batch<f64, 1>, ::cotangent::__private::No) {
        use ::cotangent::__private as __ad;
        use ::cotangent::__private::prelude::*;
        let (ad_value, ad_back, ..) = Self::__second2(
            self,
            x,
            y,
            &__ad::Arg(__ad::No, __ad::Yes, __ad::live(use_x), __ad::No),
            &__ad::Arg(__ad::No, __ad::Yes, __ad::live(use_y), __ad::No),
            ad_dot_x,
            ad_dot_y,
        );
        ad_back(
            ad_seed,
            (__ad::gone(), __ad::gone()),
            d_x,
            d_y,
            d_ad_twin_x,
            d_ad_twin_y,
            d_ad_twin,
            ad_guard,
        );
        ad_value
    }
}
