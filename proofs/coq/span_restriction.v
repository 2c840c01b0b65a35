(* proofs/span-restriction.md. The operator that the page calls R is Op here. *)
Require Import basics scatter_duality.

Section Span.
Variables (R : realFieldType) (n d m : nat) (x : 'I_n -> 'cV[R]_d) (y c : 'I_n -> R).
Variables (Op : 'M[R]_(m, n)) (rho kappa : R).

Let P := scatter_primal x y c (metric rho kappa (Op *m rows x)).
Definition in_span w := exists beta : 'I_n -> R, w = \sum_i beta i *: x i.
Definition orthogonal p := forall i, dot p (x i) = 0.

Theorem span_decomposition w : exists v p, [/\ in_span v, orthogonal p & w = v + p].
Proof.
set X := rows x; have /submxP[b normal] : (w^T *m X^T <= X *m X^T)%MS.
  rewrite submxE -mulmxA; move: (cokermx _) (mulmx_coker (X *m X^T)) => C XXC.
  suff -> : X^T *m C = 0 by rewrite mulmx0.
  apply/matrixP => k j; have /colP/(_ k) : X^T *m C *m delta_mx j 0 = 0 :> 'cV_d.
    by apply: dot_eq0; rewrite -mulmxA -dot_mulr !mulmxA XXC mul0mx inner0r.
  by rewrite -colE !mxE.
exists (X^T *m b^T), (w - X^T *m b^T); split=> [|i|]; last by rewrite addrC addrNK.
  by exists (fun i => b^T i 0); rewrite rows_tr_mul.
move/(congr1 trmx): normal; rewrite !trmx_mul !trmxK -mulmxA => normal.
by rewrite -rows_mul mulmxBr normal subrr mxE.
Qed.

Theorem span_objective v p b :
  in_span v -> orthogonal p -> P (v + p) b = P v b + rho * dot p p / 2%:R.
Proof.
move=> [beta span] orth; have Xp : rows x *m p = 0 by apply/colP => i; rewrite rows_mul orth mxE.
have pv : dot p v = 0 by rewrite span inner_sumr big1 // => i _; rewrite innerZr orth mulr0.
rewrite /P /scatter_primal (@eq_hinge_loss _ _ _ _ _ (fun i => dot v (x i) + b)) => [|i].
  by rewrite !metric_form -!mulmxA mulmxDr Xp addr0 !innerE (innerC _ v p) pv; field.
by rewrite innerDl orth addr0.
Qed.

Theorem span_is_enough w : 0 <= rho -> exists2 v, in_span v & forall b, P v b <= P w b.
Proof.
move=> rho0; have [v [p [span orth ->]]] := span_decomposition w; exists v => // b.
by rewrite span_objective // ler_addl half_ge0 // mulr_ge0 ?inner_ge0.
Qed.

Theorem optimum_in_span w b : 0 < rho -> (forall w', P w b <= P w' b) -> in_span w.
Proof.
move=> rho0; have [v [p [span orth ->]]] := span_decomposition w => /(_ v).
rewrite span_objective // ger_addl pmulr_lle0 ?invr_gt0 ?ltr0n // pmulr_rle0 // => pp.
by rewrite (@dot_eq0 _ _ p) ?addr0 //; apply/le_anti; rewrite pp inner_ge0.
Qed.

Theorem span_complement w p b : rho = 0 -> orthogonal p -> P (w + p) b = P w b.
Proof.
move=> rho0 orth; have [v [q [span orthq ->]]] := span_decomposition w.
rewrite -addrA !span_objective ?rho0 ?mul0r // => i.
by rewrite innerDl orth orthq addr0.
Qed.

Theorem span_centring mu w b : Op *m const_mx 1 = 0 :> 'cV_m ->
  let x' i := x i - mu in
  scatter_primal x' y c (metric rho kappa (Op *m rows x')) w (b + dot w mu) = P w b.
Proof.
move=> Op1 x'; have -> : rows x' = rows x - const_mx 1 *m mu^T.
  by apply/matrixP => i k; rewrite !mxE big_ord1 !mxE mul1r.
rewrite mulmxBr mulmxA Op1 mul0mx subr0; congr (_ + _).
by apply: eq_hinge_loss => i; rewrite !innerE; ring.
Qed.
End Span.
