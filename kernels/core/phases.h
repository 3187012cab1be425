#pragma once

#include "kernels/core/error.h"
#include "kernels/core/execution.h"

#include <stop_token>
#include <utility>

namespace framerace {

/// The phases of one run, which every algorithm has on every target. A derived class adds prepare(), which
/// takes the input and comes first, and result(), which comes last.
///
/// An object is used by one thread at a time. Every call returns only when its work is complete, on the
/// device too, so a clock on the host can time it. After any exception, prepare() makes it usable again.
class Phases {
public:
    virtual ~Phases() = default;

    /// Copies the input to the devices, if there are any.
    virtual void upload() {}
    /// Does the whole work, and may be repeated after one upload(). Throws Cancelled.
    virtual void compute(std::stop_token stop = {}) = 0;
    /// Copies the answer to the host.
    virtual void download() {}

    /// Goes from host memory to host memory by the fastest route, which may overlap the three phases.
    virtual void process(std::stop_token stop = {}) {
        upload();
        compute(std::move(stop));
        download();
    }

    /// What one run copies between host and device.
    virtual Traffic traffic() const { return {}; }
};

/// Leaves the phases to another object, such as the implementation for one target. `Base` is Phases or
/// derives from it.
template <typename Base = Phases>
class Delegating : public Base {
public:
    using Base::Base;
    Delegating() = default;
    Delegating(Delegating&& other) noexcept : m_delegate(std::exchange(other.m_delegate, nullptr)) {}
    Delegating& operator=(Delegating&& other) noexcept {
        m_delegate = std::exchange(other.m_delegate, nullptr);
        return *this;
    }

    void upload() override { delegate().upload(); }
    void compute(std::stop_token stop = {}) override { delegate().compute(std::move(stop)); }
    void download() override { delegate().download(); }
    void process(std::stop_token stop = {}) override { delegate().process(std::move(stop)); }
    Traffic traffic() const override { return delegate().traffic(); }

protected:
    /// prepare() passes null when it begins and the prepared object when it has succeeded.
    void delegateTo(Phases* prepared) { m_delegate = prepared; }

    /// Throws InputError unless a prepare() has succeeded.
    Phases& delegate() const {
        if (m_delegate == nullptr)
            throw InputError("there is nothing to work on: call prepare() first");
        return *m_delegate;
    }

private:
    Phases* m_delegate = nullptr;
};

} // namespace framerace
