#pragma once

#include "kernels/core/phases.h"

#include <memory>

namespace framerace {

/// The base of every algorithm's public class. It owns the implementation for one target, and leaves the
/// phases to it once prepare() has succeeded. Only the derived class's source file needs the definition of
/// `Implementation`, which derives from Phases.
template <typename Implementation>
class Facade : public Delegating<> {
public:
    /// Nothing is copied until prepare() has succeeded.
    Traffic traffic() const override { return m_prepared ? delegate().traffic() : Traffic{}; }

protected:
    explicit Facade(std::unique_ptr<Phases> owned = nullptr) : m_implementation(std::move(owned)) {}

    /// Takes another implementation, which is not prepared yet.
    void setImplementation(std::unique_ptr<Phases> owned) {
        setPrepared(false);
        m_implementation = std::move(owned);
    }

    /// prepare() passes false when it begins and true when it has succeeded.
    void setPrepared(bool isPrepared) {
        m_prepared = isPrepared;
        delegateTo(isPrepared ? m_implementation.get() : nullptr);
    }

    /// Null if there is none.
    Implementation* implementation() const { return static_cast<Implementation*>(m_implementation.get()); }
    /// Throws InputError unless a prepare() has succeeded.
    Implementation& prepared() const { return static_cast<Implementation&>(delegate()); }

private:
    std::unique_ptr<Phases> m_implementation;
    bool m_prepared = false;
};

} // namespace framerace
